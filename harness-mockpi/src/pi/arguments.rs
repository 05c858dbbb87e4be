//! Tells Pi's prompts from its flags and their values.

/// The flags that always take the next argument.
const WITH_VALUE: &str = "--provider --api-key --name -n --session --session-id --fork \
    --models --tools -t --exclude-tools -xt --thinking --export --extension -e \
    --skill --prompt-template --theme";

/// The long flags that never do. Any other takes what does not look like a flag or a file.
const SWITCHES: &str = "--help --continue --resume --no-session --no-tools --no-builtin-tools \
    --no-extensions --no-mcp --no-skills --no-prompt-templates --no-themes --no-context-files \
    --verbose --approve --no-approve --offline";

#[derive(Debug, Default, PartialEq)]
pub(super) struct Arguments {
    pub(super) mode: Option<String>,
    pub(super) model: Option<String>,
    pub(super) session_dir: Option<String>,
    pub(super) version: bool,
    pub(super) prompts: Vec<String>,
    /// What may name a prompt file, and whether it was an `@file`.
    pub(super) files: Vec<(String, bool)>,
}

impl Arguments {
    pub(super) fn parse(args: &[String]) -> Self {
        let among = |flags: &str, arg: &str| flags.split(' ').any(|flag| flag == arg);
        let mut parsed = Self::default();
        let mut args = args.iter().peekable();
        while let Some(arg) = args.next() {
            match arg.as_str() {
                "--" => args.by_ref().for_each(|arg| parsed.positional(arg)),
                "--mode" => parsed.mode = args.next().cloned(),
                "--model" => parsed.model = args.next().cloned(),
                "--session-dir" => parsed.session_dir = args.next().cloned(),
                "--version" | "-v" => parsed.version = true,
                "--system-prompt" | "--append-system-prompt" => {
                    parsed.files.extend(args.next().map(|value| (value.clone(), false)));
                }
                // Here a prompt may start with the dashes of front matter.
                "--print" | "-p" => {
                    parsed.prompts.extend(args.next_if(|next| next.starts_with("---")).cloned());
                }
                flag if among(WITH_VALUE, flag) => drop(args.next()),
                flag if flag.starts_with("--") && !flag.contains('=') && !among(SWITCHES, flag) => {
                    args.next_if(|next| !next.starts_with(['-', '@']));
                }
                flag if flag.starts_with('-') => {}
                word => parsed.positional(word),
            }
        }
        parsed
    }

    fn positional(&mut self, word: &str) {
        match word.strip_prefix('@') {
            Some(path) => self.files.push((path.to_owned(), true)),
            None => self.prompts.push(word.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_are_told_from_the_values_of_flags() {
        for (line, prompts) in [
            ("--mode json -p --no-session --model m --thinking low --tools read task", "task"),
            ("-p task --model m", "task"),
            ("--no-session one -ne two -e ext.ts -t read", "one two"),
            ("--custom value task", "task"),
            ("--custom=value task", "task"),
            ("--custom @file task", "task"),
            ("--system-prompt text --append-system-prompt more", ""),
            ("-p ---front", "---front"),
            ("-p -- --model @file -x", "--model -x"),
            ("-p --model", ""),
        ] {
            let args: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(Arguments::parse(&args).prompts.join(" "), prompts, "{line}");
        }
    }
}
