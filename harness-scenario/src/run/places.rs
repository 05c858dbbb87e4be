//! Finds the part of a script that a failure is about.

use std::path::Path;

use harness_core::Place;
use harness_process::internal::RealPath;

use crate::script::{Entry, Named, ReplyKind, Settings, Span, User};
use crate::variables::Variables;

pub(crate) fn span_of(
    place: &Place,
    settings: &Settings,
    entries: &[Entry],
    variables: &Variables,
) -> Option<Span> {
    let reply = |step: &usize| entries.iter().flat_map(|entry| &entry.replies).nth(*step);
    let mocks = &settings.mocks;
    let span = match place {
        Place::Source(span) => span,
        Place::Step(step) => &reply(step)?.span,
        Place::Call { step, index } => match &reply(step)?.kind {
            ReplyKind::Calls(calls) => &calls.get(*index)?.span,
            _ => &reply(step)?.span,
        },
        Place::Child(index) => &settings.children.get(*index)?.span,
        Place::ToolMock(tool) => {
            let of_servers =
                mocks.mcp.iter().flat_map(|server| &server.tools).map(|tool| &tool.results);
            named(mocks.tools.iter().chain(of_servers), tool)?
        }
        Place::UiMock(method) => {
            let User::Answers(answers) = &mocks.user else { return None };
            named(&answers.confirm, method)
                .or(named(&answers.select, method))
                .or(named(&answers.input, method))
                .or(named(&answers.editor, method))?
        }
        Place::StandIn(command) => named(&mocks.commands, command).or(named(&mocks.pi, "pi"))?,
        Place::HttpMock => &mocks.http.as_ref()?.span,
        Place::Extension(path) => resource(path, settings, variables)?,
        _ => return None,
    };
    Some(span.clone())
}

fn named<'a, T: 'a>(mocks: impl IntoIterator<Item = &'a Named<T>>, name: &str) -> Option<&'a Span> {
    mocks.into_iter().find(|mock| mock.name == name).map(|mock| &mock.span)
}

/// The extension or skill that `path` is, or is inside.
fn resource<'a>(path: &Path, settings: &'a Settings, variables: &Variables) -> Option<&'a Span> {
    let found = settings.extensions.iter().chain(&settings.skills).find(|written| {
        let given =
            variables.locate(&written.expand(variables).unwrap_or_default(), &settings.folder);
        path == given
            || path == written.written()
            || given.real().is_ok_and(|given| path.starts_with(given))
    });
    found.map(|written| &written.span)
}
