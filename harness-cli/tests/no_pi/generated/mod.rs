//! The TypeScript declarations that are generated from Rust's types.

mod parts;
mod typescript;

use harness_driver::internal::commands::Replies;
use harness_driver::internal::{
    Answers, Clock, FromBridge, HttpMock, Leaks, LineCoverage, Messages, PlugIn, ToBridge, Unmocked,
};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use crate::support::repository;

/// The schema of what Rust writes, where a key is always there, even if it is null.
fn written<T: JsonSchema>() -> Schema {
    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>()
}

/// The schema of what Rust reads, where a key that may be null may be left out.
fn read<T: JsonSchema>() -> Schema {
    SchemaSettings::default().for_deserialize().into_generator().into_root_schema_for::<T>()
}

/// Fails if the file is not what the schemas give. `UPDATE_GENERATED=1` rewrites it instead.
#[track_caller]
fn assert_current(path: &str, schemas: &[Schema]) {
    assert_holds(path, typescript::declarations(schemas));
}

#[track_caller]
fn assert_holds(path: &str, wanted: String) {
    let file = repository(path);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&file, &wanted).unwrap();
    }
    let is_current = std::fs::read_to_string(&file).is_ok_and(|text| text == wanted);
    assert!(is_current, "{path} is out of date: run `UPDATE_GENERATED=1 cargo xtask test`");
}

#[test]
fn the_bridges_protocol_is_current() {
    assert_current(
        "harness-driver/js/protocol.d.ts",
        &[written::<ToBridge>(), written::<Answers>(), read::<FromBridge>(), read::<Replies>()],
    );
}

#[test]
fn the_clients_types_are_current() {
    use harness_serve::internal::{FromClient, Replies, ToClient};
    assert_current(
        "npm/src/protocol.generated.ts",
        &[written::<ToClient>(), written::<Replies>(), read::<FromClient>()],
    );
    let scenario = harness_scenario::internal::schema_with(SchemaSettings::default());
    let constants = parts::constants(&scenario) + &parts::entry_keys();
    assert_holds(
        "npm/src/scenario.generated.ts",
        typescript::declarations(&[scenario]) + &constants,
    );
}

#[track_caller]
fn assert_plug_in_is_current<P: PlugIn>(folder: &str) {
    assert_current(
        &format!("{folder}/{}.generated.d.ts", P::NAME),
        &[read::<P::Fact>(), written::<Messages<P>>()],
    );
}

#[test]
fn the_messages_of_the_plug_ins_are_current() {
    let folder = "harness-driver/js/plug-ins";
    assert_plug_in_is_current::<Clock>(folder);
    assert_plug_in_is_current::<HttpMock>(folder);
    assert_plug_in_is_current::<Leaks>(folder);
    assert_plug_in_is_current::<LineCoverage>(folder);
    assert_plug_in_is_current::<Unmocked>(folder);
    assert_plug_in_is_current::<harness_sandbox::internal::Probe>("harness-check/js");
}
