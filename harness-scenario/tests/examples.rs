//! The project's examples, each as a test.

harness_scenario::scenario_tests!("../examples");
