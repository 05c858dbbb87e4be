//! Splits JavaScript and TypeScript into tokens. They are only hints for inputs, so a wrong guess costs nothing but a step.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Name(String),
    /// A string, or a piece of a template between its expressions.
    Text(String),
    /// The source of a regular expression.
    Pattern(String),
    Number(String),
    Mark(char),
}

impl Token {
    pub(super) fn is_name(&self, names: &[&str]) -> bool {
        matches!(self, Self::Name(name) if names.contains(&name.as_str()))
    }
}

/// Each token with its line.
pub(super) fn tokens(source: &str) -> Vec<(usize, Token)> {
    let mut lexer = Lexer { rest: source, line: 1, found: Vec::new(), braces: Vec::new() };
    while let Some(first) = lexer.rest.chars().next() {
        lexer.take_token(first);
    }
    lexer.found
}

struct Lexer<'a> {
    rest: &'a str,
    line: usize,
    found: Vec<(usize, Token)>,
    /// For each open brace, whether it belongs to a template.
    braces: Vec<bool>,
}

impl<'a> Lexer<'a> {
    fn take_token(&mut self, first: char) {
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
        let line = self.line;
        let token = match first {
            _ if first.is_whitespace() => {
                return self.skip(self.rest.len() - self.rest.trim_start().len());
            }
            '/' if self.rest.starts_with("//") => {
                return self.skip(self.rest.find('\n').unwrap_or(self.rest.len()));
            }
            '/' if self.rest.starts_with("/*") => {
                return self.skip(self.rest.find("*/").map_or(self.rest.len(), |at| at + 2));
            }
            '/' if self.expects_a_value() => Token::Pattern(self.pattern().to_owned()),
            '"' | '\'' | '`' => Token::Text(self.text(first)),
            '}' if self.braces.pop() == Some(true) => Token::Text(self.text('`')),
            _ if is_word(first) => {
                let word = self
                    .take(self.rest.find(|c| !is_word(c)).unwrap_or(self.rest.len()))
                    .to_owned();
                if first.is_ascii_digit() { Token::Number(word) } else { Token::Name(word) }
            }
            _ => {
                self.braces.extend((first == '{').then_some(false));
                self.skip(first.len_utf8());
                Token::Mark(first)
            }
        };
        self.found.push((line, token));
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        (self.rest, self.line) = (rest, self.line + taken.matches('\n').count());
        taken
    }

    fn skip(&mut self, length: usize) {
        self.take(length);
    }

    fn expects_a_value(&self) -> bool {
        self.found.last().is_none_or(|(_, last)| match last {
            Token::Mark(mark) => !")]}<".contains(*mark),
            _ => last.is_name(&["return", "case"]),
        })
    }

    fn pattern(&mut self) -> &'a str {
        let (mut is_escaped, mut is_in_class) = (false, false);
        self.skip(1);
        let end = self.rest.find(|c| {
            let was_escaped = std::mem::replace(&mut is_escaped, false);
            match c {
                _ if was_escaped => {}
                '\\' => is_escaped = true,
                '[' | ']' => is_in_class = c == '[',
                _ => return c == '\n' || c == '/' && !is_in_class,
            }
            false
        });
        let source = self.take(end.unwrap_or(self.rest.len()));
        self.skip(self.rest.len().min(1));
        source
    }

    /// The text after the present character, up to `quote` or to a template's next expression.
    fn text(&mut self, quote: char) -> String {
        let (mut text, mut chars) = (String::new(), self.rest.char_indices().skip(1).peekable());
        while let Some((_, c)) = chars.next() {
            match c {
                '\\' => text.extend(
                    chars.next().map(|(_, escaped)| if escaped == 'n' { '\n' } else { escaped }),
                ),
                '$' if quote == '`' && chars.next_if(|(_, next)| *next == '{').is_some() => {
                    self.braces.push(true);
                    break;
                }
                _ if c == quote || c == '\n' && quote != '`' => break,
                _ => text.push(c),
            }
        }
        self.skip(chars.next().map_or(self.rest.len(), |(at, _)| at));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_and_patterns_are_found_among_comments_templates_and_divisions() {
        let source = "// it's \"no\"\nif (a / 2 > b / 3 && /x[/]\\/é/.test('it\\'s')) /* 'no'\n */ f(`a${g({ b: `c` })}d`);";
        let literals = tokens(source).into_iter().filter_map(|(line, token)| match token {
            Token::Text(text) | Token::Pattern(text) => Some(format!("{line} {text}")),
            _ => None,
        });
        assert_eq!(literals.collect::<Vec<_>>(), ["2 x[/]\\/é", "2 it's", "3 a", "3 c", "3 d"]);
    }

    #[test]
    fn a_source_that_is_cut_anywhere_still_ends() {
        let source = "x = `é${'\\é'}` + /[é\\/]/ /* é */ }";
        for (end, _) in source.char_indices() {
            assert!(tokens(&source[..end]).len() <= end);
        }
    }
}
