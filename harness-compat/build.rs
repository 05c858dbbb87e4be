//! The library embeds the `js` folder, so a new file there must rebuild it.

fn main() {
    println!("cargo::rerun-if-changed=js");
}
