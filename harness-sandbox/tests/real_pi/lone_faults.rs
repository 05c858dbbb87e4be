//! Packages with one fault each.
//!
//! One Pi is enough: `no_fault_hides_another` finds each of these kinds on every Pi.

crate::check::cases! {
    a_handler_that_throws_is_found_once: "hook-error" => ["`turn_end` threw", "at index.ts:1\n"];
    an_interval_with_an_old_context_is_found: "stale-context" => ["the timer was set at index.ts:2\n"];
    an_interval_that_keeps_print_mode_alive_is_found: "print-hang" => ["an interval of 1000 ms", "at index.ts:1\n"];
    a_write_to_descriptor_one_is_found: "stdout-noise" => ["]0;done", "at index.ts:3\n"];
    a_widget_of_a_fixed_width_is_found: "too-wide" => ["the widget `bar` overflows at 40 columns", "at index.ts:2\n"];
    a_dialog_that_start_up_awaits_is_found: "startup-dialog" => ["`confirm` dialog \"Enable?\"", "at index.ts:1\n"];
    a_clock_in_the_system_prompt_is_found: "unstable-prompt" => ["the system prompt differs", "Now: "];
}
