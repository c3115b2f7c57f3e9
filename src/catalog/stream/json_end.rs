//! Finds where a JSON map or list ends, in a text that arrives piece by piece. It only counts
//! brackets, and leaves all other syntax to the parser.

#[derive(Default)]
pub(super) struct JsonEnd {
    /// How far the text has been looked at.
    at: usize,
    depth: usize,
    is_in_string: bool,
}

impl JsonEnd {
    /// The length of the value that `text` starts with. Call it again when the text has grown.
    pub fn find(&mut self, text: &[u8]) -> Option<usize> {
        while let Some(&byte) = text.get(self.at) {
            self.at += 1;
            match (self.is_in_string, byte) {
                (_, b'"') => self.is_in_string = !self.is_in_string,
                (true, b'\\') => self.at += 1,
                // Neither can be JSON. Looking further would take quadratic time on flow-style YAML.
                (true, b'\n') => return Some(self.at),
                (false, b'-') if text[..self.at].ends_with(b"\n--") => return Some(self.at),
                (true, _) => {
                    let rest = &text[self.at..];
                    self.at += memchr::memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
                }
                (false, b'{' | b'[') => self.depth += 1,
                (false, b'}' | b']') if self.depth <= 1 => return Some(self.at),
                (false, b'}' | b']') => self.depth -= 1,
                (false, _) => {}
            }
        }
        None
    }
}
