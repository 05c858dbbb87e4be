//! Puts a program's arguments into the one line that Windows passes on.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

/// The file to start, and its line. A `.cmd` or a `.bat` is run by `cmd`.
pub(super) fn command_line(program: &Path, args: &[OsString]) -> io::Result<(PathBuf, String)> {
    let words = [program.as_os_str()].into_iter().chain(args.iter().map(|arg| &**arg));
    let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
    let is_script = program
        .extension()
        .is_some_and(|own| ["cmd", "bat"].iter().any(|one| own.eq_ignore_ascii_case(one)));
    let refused: &[char] = if is_script { &['\0', '\r', '\n'] } else { &['\0'] };
    if let Some(word) = words.iter().find(|word| word.contains(refused)) {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            format!("it cannot be given the argument {word:?}"),
        ));
    }
    let line = words.iter().map(|word| quoted(word, is_script)).collect::<Vec<_>>().join(" ");
    if !is_script {
        return Ok((program.to_owned(), line));
    }
    let system = std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into());
    Ok((
        Path::new(&system).join(r"System32\cmd.exe"),
        format!("cmd.exe /e:ON /v:OFF /d /c \"{line}\""),
    ))
}

/// A word as the C library reads it back, where backslashes count double only before a quote.
fn quoted(word: &str, is_for_cmd: bool) -> String {
    if !word.is_empty()
        && word.chars().all(|one| one.is_alphanumeric() || r"+-./:@\_".contains(one))
    {
        return word.to_owned();
    }
    let (mut text, mut backslashes) = (String::from('"'), 0);
    for character in word.chars() {
        match character {
            '"' => text.extend([&*"\\".repeat(backslashes), if is_for_cmd { "\"" } else { "\\" }]),
            // `cmd` has no escape for it, but an empty part of a variable keeps it from beginning a name.
            '%' if is_for_cmd => text.push_str("%%cd:~,"),
            _ => {}
        }
        text.push(character);
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
    }
    text + &"\\".repeat(backslashes) + "\""
}

#[test]
fn each_argument_is_quoted_for_the_program_that_reads_it() {
    let args = ["-p", "", r#"a\b \"c" d\"#, "%A%&"].map(OsString::from);
    let line = |program: &str, args| command_line(program.as_ref(), args).map(|(_, line)| line);
    assert_eq!(line("a b.exe", &args).unwrap(), r#""a b.exe" -p "" "a\b \\\"c\" d\\" "%A%&""#);
    assert_eq!(
        line("a.CMD", &args).unwrap(),
        r#"cmd.exe /e:ON /v:OFF /d /c "a.CMD -p "" "a\b \\""c"" d\\" "%%cd:~,%A%%cd:~,%&"""#
    );
    let two_lines = ["a\nb".into()];
    assert_eq!(
        line("a.cmd", &two_lines).unwrap_err().to_string(),
        r#"it cannot be given the argument "a\nb""#
    );
}
