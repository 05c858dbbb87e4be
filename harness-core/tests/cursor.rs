//! The playbook's cursor, for any script and any number of requests.
#![allow(clippy::unwrap_used)]

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use harness_core::internal::{Children, Cursor};
use harness_core::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn request(messages: &[(&str, &str, &[&str])]) -> ModelRequest {
    let message = |(role, text, ids): &(&str, &str, &[&str])| {
        RequestMessage::new(*role, *text, ids.iter().map(|id| (*id).to_owned()).collect()).into()
    };
    ModelRequest::new("".into(), Vec::new(), messages.iter().map(message).collect(), Vec::new())
}

/// The result of a future whose closures never wait.
fn now<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => panic!("it waits"),
    }
}

#[test]
fn a_check_on_a_call_that_never_finished_is_a_failure() {
    let mut cursor = Cursor::default();
    cursor.begin_turn(vec![calls("bash", json!({})).expect(json!({ "text": "ok" }))]);
    now(cursor.serve(&request(&[]))).unwrap();
    assert_eq!(
        cursor.end_turn()[0].to_string(),
        "expectation at step 0: the call of `bash` never got a result to check"
    );
}

#[test]
fn twin_children_keep_to_the_scripts_that_they_took() {
    let mut children = Children::default();
    for word in ["one", "two"] {
        children
            .add(child(json!({ "text": "task" }), [calls("ls", json!({})), says(word)]))
            .unwrap();
    }
    let ids = [(); 2].map(|()| {
        now(children.serve(&request(&[("user", "task", &[])]))).unwrap().unwrap().calls[0]
            .id
            .clone()
    });
    assert_eq!(
        children.unconsumed()[0].message,
        "child script 0: it ended with 1 reply left; the next says \"one\""
    );
    for (id, word) in [(&ids[1], "two"), (&ids[0], "one")] {
        let next =
            request(&[("user", "task", &[]), ("assistant", "", &[id]), ("toolResult", "", &[id])]);
        assert_eq!(now(children.serve(&next)).unwrap().unwrap().text.unwrap(), word);
    }
    assert!(now(children.serve(&request(&[("user", "task", &[])]))).unwrap().is_none());
    assert_eq!(children.unconsumed(), []);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn replies_stay_in_order_and_in_their_turn(turns in prop::collection::vec((0..4usize, 0..5usize), 0..6)) {
        let (mut cursor, mut first_step, mut consumed) = (Cursor::default(), 0, 0);
        let total = turns.iter().map(|(replies, _)| replies).sum();
        cursor.announce(total);
        for (replies, requests) in turns {
            cursor.begin_turn((first_step..first_step + replies).map(|step| says(step.to_string())).collect());
            for asked in 0..requests {
                let served = now(cursor.serve(&request(&[]))).map(|served| served.answer.text.unwrap()).map_err(|failure| failure.kind);
                let due = if asked < replies { Ok((first_step + asked).to_string()) } else { Err(FailureKind::PlaybookExhausted) };
                prop_assert_eq!(served, due);
            }
            let left: Vec<_> = cursor.end_turn().iter().map(|failure| (failure.kind, failure.step())).collect();
            let due = (requests < replies).then_some((FailureKind::PlaybookUnconsumed, Some(first_step + requests)));
            prop_assert_eq!(left, Vec::from_iter(due));
            (first_step, consumed) = (first_step + replies, consumed + replies.min(requests));
            prop_assert_eq!((cursor.progress().consumed, cursor.progress().remaining), (consumed, total - consumed));
        }
    }
}
