//! The links of the README and the manual.

use std::fs;

use regex::Regex;

use crate::support::{manual_pages, repository};

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = |letter: char| letter.is_alphanumeric() || "-_ ".contains(letter);
    heading
        .trim_start_matches('#')
        .trim()
        .to_lowercase()
        .matches(kept)
        .collect::<String>()
        .replace(' ', "-")
}

#[test]
fn each_link_leads_to_a_file_and_to_a_heading_in_it() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    for page in manual_pages() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let file =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let leads = fs::read_to_string(file).is_ok_and(|text| {
                let mut anchors = text.lines().filter(|line| line.starts_with('#')).map(anchor);
                found.get(2).is_none_or(|wanted| anchors.any(|anchor| anchor == wanted.as_str()))
            });
            if !leads {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_links_every_page() {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    for page in manual_pages().iter().filter(|page| !page.ends_with("README.md")) {
        let path = harness_core::internal::slashed(page.strip_prefix(repository("")).unwrap());
        assert!(readme.contains(&format!("({path})")), "the README has no link to {path}");
    }
}
