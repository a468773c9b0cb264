//! Reading a command's input, and writing its output so that a failure leaves an existing file as it was.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Failure;

/// The path that stands for standard input or standard output.
pub const STANDARD_STREAM: &str = "-";

/// The name that diagnostics give the input, and its text.
pub fn read(path: &Path) -> Result<(String, String), Failure> {
    let (name, bytes) = read_bytes(path)?;
    Ok((name, String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())))
}

/// The name that diagnostics give the input, and its content.
pub fn read_bytes(path: &Path) -> Result<(String, Vec<u8>), Failure> {
    let (name, bytes) = if path == STANDARD_STREAM {
        let mut bytes = Vec::new();
        ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (path.display().to_string(), fs::read(path))
    };
    let bytes = bytes.map_err(|error| Failure::input(format_args!("cannot read `{name}`: {error}")))?;
    Ok((name, bytes))
}

/// An output being written. A file gets its new content only at [`Self::finish`].
pub struct Output<'a> {
    path: &'a Path,
    sink: Sink,
}

enum Sink {
    /// Standard output, a device or a pipe: it has no content to keep and cannot be replaced.
    Stream(Box<dyn Write>),
    /// A draft beside the file that it will replace.
    Draft(NamedTempFile, PathBuf),
}

impl<'a> Output<'a> {
    pub fn open(path: &'a Path) -> Result<Self, Failure> {
        Ok(Self { path, sink: Sink::open(path).map_err(|error| cannot_write(path, error))? })
    }

    /// Writes the content. A reader that stops early, as `head` does, is no failure.
    pub fn write(mut self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self, Failure> {
        let out: &mut dyn Write = match &mut self.sink {
            Sink::Stream(stream) => stream,
            Sink::Draft(draft, _) => draft.as_file_mut(),
        };
        match content(out).and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(self.path, error)),
            _ => Ok(self),
        }
    }

    pub fn finish(self) -> Result<(), Failure> {
        match self.sink {
            Sink::Stream(_) => Ok(()),
            Sink::Draft(draft, file) => draft.persist(file).map(drop).map_err(|e| cannot_write(self.path, e.error)),
        }
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        if path == STANDARD_STREAM {
            return Ok(Self::Stream(Box::new(io::stdout().lock())));
        }
        match File::options().append(true).open(path) {
            Ok(existing) => {
                let metadata = existing.metadata()?;
                if metadata.is_file() && !names_descriptor(path) {
                    Self::draft(fs::canonicalize(path)?, Some(metadata.permissions()))
                } else {
                    Ok(Self::Stream(Box::new(existing)))
                }
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => match fs::read_link(path) {
                Ok(target) => Self::open(&folder_of(path).join(target)),
                Err(_) => Self::draft(path.to_owned(), None),
            },
            Err(error) => Err(error),
        }
    }

    fn draft(file: PathBuf, permissions: Option<Permissions>) -> io::Result<Self> {
        // `create_new` gives a new file the usual permissions, where a temporary file would be private.
        let draft = tempfile::Builder::new().make_in(folder_of(&file), |path| File::create_new(path))?;
        if let Some(permissions) = permissions {
            draft.as_file().set_permissions(permissions)?;
        }
        Ok(Self::Draft(draft, file))
    }
}

/// Whether the path stands for a file that is already open, whose holder would not see a replacement.
fn names_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|prefix| path.starts_with(prefix))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn cannot_write(path: &Path, error: io::Error) -> Failure {
    Failure::input(format_args!("cannot write `{}`: {error}", path.display()))
}
