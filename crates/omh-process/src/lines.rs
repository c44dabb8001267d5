//! Turning a stream of bytes into lines, in bounded memory.

/// The longest line that is held whole.
pub(crate) const MAX_LINE: usize = 8 << 20;
/// A longer one is passed on in pieces of this size, of which a watcher sees the first.
const PIECE: usize = 1 << 20;
/// How far back from that size to look for a break between words.
const BREAK_WINDOW: usize = 8 << 10;

/// A stretch of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    /// Whole lines. Only the stream's last may lack its newline.
    Lines,
    /// The start of a line over [`MAX_LINE`].
    LongStart,
    /// More of that line.
    LongRest,
}

#[derive(Default)]
pub(crate) struct Splitter {
    pending: Vec<u8>,
    in_long_line: bool,
}

impl Splitter {
    /// Takes the next bytes, far fewer than [`MAX_LINE`], and emits what they complete.
    pub(crate) fn push(&mut self, mut bytes: &[u8], emit: &mut impl FnMut(Piece, &str)) {
        let line_end = memchr::memchr(b'\n', bytes);
        self.pending.extend_from_slice(&bytes[..line_end.unwrap_or(bytes.len())]);
        while self.pending.len() > if self.in_long_line { PIECE } else { MAX_LINE } {
            let cut = break_point(&self.pending);
            let piece = if self.in_long_line { Piece::LongRest } else { Piece::LongStart };
            emit(piece, &String::from_utf8_lossy(&self.pending[..cut]));
            self.pending.drain(..cut);
            self.in_long_line = true;
        }
        let Some(line_end) = line_end else { return };
        self.pending.push(b'\n');
        self.flush(emit);
        bytes = &bytes[line_end + 1..];
        let (lines, rest) = bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1));
        emit(Piece::Lines, &String::from_utf8_lossy(lines));
        self.pending.extend_from_slice(rest);
    }

    /// Emits the line in hand, complete or not.
    pub(crate) fn flush(&mut self, emit: &mut impl FnMut(Piece, &str)) {
        let piece = if self.in_long_line { Piece::LongRest } else { Piece::Lines };
        emit(piece, &String::from_utf8_lossy(&self.pending));
        self.pending.clear();
        self.in_long_line = false;
    }
}

/// Where to cut a line over [`MAX_LINE`]: between words if possible, so that a secret reaches the
/// redactor whole, and else between characters.
fn break_point(line: &[u8]) -> usize {
    let candidates = || (PIECE - BREAK_WINDOW..=PIECE).rev();
    candidates()
        .find(|&at| matches!(line[at], b' ' | b'\t' | b'\r' | b','))
        .or_else(|| candidates().find(|&at| line[at] & 0b1100_0000 != 0b1000_0000))
        .unwrap_or(PIECE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(bytes: &[u8], chunk: usize) -> Vec<(Piece, String)> {
        let mut pieces = Vec::new();
        let mut emit = |piece, text: &str| pieces.push((piece, text.to_owned()));
        let mut splitter = Splitter::default();
        bytes.chunks(chunk).for_each(|bytes| splitter.push(bytes, &mut emit));
        splitter.flush(&mut emit);
        pieces
    }

    #[test]
    fn lines_do_not_depend_on_how_the_bytes_arrive() {
        let text = "one\n\n\u{4e2d}\u{6587}\r\n\u{1f980} last";
        for chunk in 1..=text.len() {
            let pieces = split(text.as_bytes(), chunk);
            let lines: Vec<_> = pieces.iter().flat_map(|(_, text)| text.lines()).collect();
            assert_eq!(lines, text.lines().collect::<Vec<_>>(), "chunks of {chunk}");
        }
    }

    #[test]
    fn a_long_line_is_cut_between_words_or_characters_and_loses_nothing() {
        let rows = [
            (0, "", None),
            (0, "x", Some(PIECE)),
            (1, "\u{1f980}", Some(PIECE - 1)),
            (3, "\u{1f980}", Some(PIECE - 3)),
            (4, " secret", Some(PIECE - 4)),
        ];
        for (room, end, cut) in rows {
            let [start, rest] = [PIECE - room, MAX_LINE - PIECE].map(|it| "x".repeat(it));
            let text = format!("{start}{end}{rest}\nnext\n");
            let pieces = split(text.as_bytes(), 60_000);
            let start = pieces.iter().find(|(piece, _)| *piece == Piece::LongStart);
            assert_eq!(start.map(|(_, text)| text.len()), cut, "{end:?}");
            assert!(cut.is_none() || pieces.iter().all(|(_, text)| text.len() <= PIECE + 1));
            assert!(pieces.contains(&(Piece::Lines, "next\n".into())));
            assert!(pieces.into_iter().map(|(_, text)| text).collect::<String>() == text);
        }
    }
}
