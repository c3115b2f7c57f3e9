//! Finds where a JSON map ends, in a text that arrives piece by piece. It only counts braces, and
//! leaves all other syntax to the parser.

#[derive(Default)]
pub(super) struct JsonEnd {
    /// How far the text has been looked at.
    at: usize,
    depth: usize,
    is_in_string: bool,
}

impl JsonEnd {
    /// The length of the map that `text` starts with. Call it again when the text has grown.
    pub fn find(&mut self, text: &[u8]) -> Option<usize> {
        while let Some(&byte) = text.get(self.at) {
            self.at += 1;
            match (self.is_in_string, byte) {
                (_, b'"') => self.is_in_string = !self.is_in_string,
                (true, b'\\') => self.at += 1,
                (true, _) => {
                    let rest = &text[self.at..];
                    self.at += memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
                }
                (false, b'{') => self.depth += 1,
                (false, b'}') if self.depth <= 1 => return Some(self.at),
                (false, b'}') => self.depth -= 1,
                (false, _) => {}
            }
        }
        None
    }
}
