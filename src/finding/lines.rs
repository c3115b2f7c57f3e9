//! The lines of a text, indexed once, so that no finding has to scan the file for its own.

#[derive(Debug)]
pub(super) struct Lines {
    /// The offset of each line break. 32 bits suffice, because every input is far below 4 GiB.
    breaks: Vec<u32>,
    /// For each line, whether it has a `{`.
    has_brace: Vec<bool>,
    length: usize,
    end_of_text: usize,
}

pub(super) struct Line {
    /// From 1.
    pub number: usize,
    pub start: usize,
    /// The offset of its line break, or the end of the text.
    pub end: usize,
    pub has_brace: bool,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes());
        Self {
            breaks: breaks.map(|offset| offset as u32).collect(),
            has_brace: text.split('\n').map(|line| line.contains('{')).collect(),
            length: text.len(),
            end_of_text: text.trim_end().len(),
        }
    }

    /// The offset from which on there is only white space.
    pub fn end_of_text(&self) -> usize {
        self.end_of_text
    }

    /// The line that holds a byte offset.
    pub fn around(&self, offset: usize) -> Line {
        let index = self.breaks.partition_point(|&at| (at as usize) < offset);
        let break_before = self.breaks[..index].last();
        let break_after = self.breaks.get(index);
        Line {
            number: index + 1,
            start: break_before.map_or(0, |&at| at as usize + 1),
            end: break_after.map_or(self.length, |&at| at as usize),
            has_brace: self.has_brace[index],
        }
    }
}
