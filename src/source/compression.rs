//! Recognises gzip and zstd by their first bytes, and decompresses them as a stream.

use std::io::{self, BufRead, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const GZIP_MAGIC: &[u8] = &[0x1F, 0x8B];
const ZSTD_MAGIC: &[u8] = &[0x28, 0xB5, 0x2F, 0xFD];

pub(super) fn is_compressed(head: &[u8]) -> bool {
    head.starts_with(GZIP_MAGIC) || head.starts_with(ZSTD_MAGIC)
}

/// A reader of the decompressed input. Input that is not compressed passes through.
pub(super) fn decompress<'a>(input: &'a mut dyn BufRead) -> io::Result<Box<dyn Read + 'a>> {
    let head = input.fill_buf()?;
    if head.starts_with(GZIP_MAGIC) {
        Ok(Box::new(flate2::bufread::MultiGzDecoder::new(input)))
    } else if head.starts_with(ZSTD_MAGIC) {
        let frame = FrameDecoder::new();
        Ok(Box::new(ZstdFrames { input, frame }))
    } else {
        Ok(Box::new(input))
    }
}

/// Reads all frames of a zstd stream.
///
/// ruzstd's own reader stops after one frame, but Podman writes many, some of them skippable.
struct ZstdFrames<'a> {
    input: &'a mut dyn BufRead,
    frame: FrameDecoder,
}

impl ZstdFrames<'_> {
    fn decode_one_block(&mut self) -> io::Result<()> {
        self.frame
            .decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1))
            .map_err(io::Error::other)?;
        Ok(())
    }

    /// Checks the finished frame's checksum, if it has one.
    fn verify_frame(&self) -> io::Result<()> {
        let stated = self.frame.get_checksum_from_data();
        if stated.is_some() && stated != self.frame.get_calculated_checksum() {
            return Err(io::Error::other("its zstd checksum is wrong"));
        }
        Ok(())
    }

    /// Starts the next frame, or passes over it if it is a skippable one.
    fn start_next_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.input) {
            Ok(()) => Ok(()),
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                let mut skipped = (&mut self.input).take(length.into());
                io::copy(&mut skipped, &mut io::sink())?;
                Ok(())
            }
            Err(error) => Err(io::Error::other(error)),
        }
    }
}

impl Read for ZstdFrames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.decode_one_block()?;
                continue;
            }
            self.verify_frame()?;
            if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.start_next_frame()?;
        }
        self.frame.read(buffer)
    }
}
