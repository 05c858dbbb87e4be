//! Counts why hosts could not serve another session.

use std::collections::BTreeMap;
use std::io::Write;

use harness_core::internal::printable;
use parking_lot::Mutex;

/// How often a session ended with each reason for retiring its host, or with none.
static FATES: Mutex<BTreeMap<Option<String>, usize>> = Mutex::new(BTreeMap::new());

/// With fewer sessions than this, a cold start or two is not worth a word.
const FEWEST_FOR_A_NOTICE: usize = 4;

/// Names a reason for retiring a host, to someone who is debugging.
pub(crate) fn note(reason: &str) {
    if std::env::var_os("PI_HARNESS_DEBUG").is_some() {
        let _ = writeln!(std::io::stderr(), "pi-harness: a host was retired: {reason}");
    }
}

/// Counts a session that retired its host for `reason`, or that handed it on.
pub(crate) fn count(reason: Option<&str>) {
    reason.inspect(|reason| note(reason));
    let mut fates = FATES.lock();
    *fates.entry(reason.map(str::to_owned)).or_default() += 1;
}

/// The commonest reason, if most sessions since the last call had one.
pub(crate) fn take_notice() -> Option<String> {
    let fates = std::mem::take(&mut *FATES.lock());
    let reasons = fates.iter().filter_map(|(reason, times)| Some((reason.as_ref()?, times)));
    let (sessions, retired): (usize, usize) =
        (fates.values().sum(), reasons.clone().map(|(_, times)| times).sum());
    let (reason, _) = reasons.max_by_key(|(_, times)| **times)?;
    (sessions >= FEWEST_FOR_A_NOTICE && 2 * retired > sessions).then(|| {
        let reason = printable(reason);
        format!("{retired} of {sessions} sessions could not hand their Pi on to the next, which made the run slower: {reason}")
    })
}
