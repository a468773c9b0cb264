//! Reading a command's input, and writing its output so that a failure leaves an existing file as it was.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use super::common::Failure;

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

/// Fails if writing `output` would change the file that `input` is read from, by whatever path or link.
pub fn protect(input: &Path, output: &Path) -> Result<(), Failure> {
    let source = regular_file(input, Handle::stdin);
    if source.is_some() && source == regular_file(output, Handle::stdout) {
        return Err(cannot_write(output, io::Error::other("it is the input; name another file")));
    }
    Ok(())
}

/// The file that a path names, if it exists and is no device or pipe, which opening might disturb.
fn regular_file(path: &Path, stream: fn() -> io::Result<Handle>) -> Option<Handle> {
    if path == STANDARD_STREAM {
        return stream().ok().filter(|stream| stream.as_file().metadata().is_ok_and(|metadata| metadata.is_file()));
    }
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// An output being written. A file gets its new content only at [`Self::finish`].
pub struct Output<'a> {
    path: &'a Path,
    sink: Sink,
}

enum Sink {
    /// Standard output, a device or a pipe: it has no content to keep and cannot be replaced.
    Stream(Box<dyn Write>),
    /// A draft beside the file that it will replace, and that file's canonical path.
    Draft(NamedTempFile, PathBuf),
}

impl<'a> Output<'a> {
    pub fn open(path: &'a Path) -> Result<Self, Failure> {
        Ok(Self { path, sink: Sink::open(path).map_err(|error| cannot_write(path, error))? })
    }

    /// Whether one of the two would overwrite the other.
    pub fn collides_with(&self, other: &Self) -> bool {
        if let (Sink::Draft(_, own), Sink::Draft(_, others)) = (&self.sink, &other.sink) {
            return own == others;
        }
        let own = regular_file(self.path, Handle::stdout);
        own.is_some() && own == regular_file(other.path, Handle::stdout)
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
                Err(_) => {
                    // `file_name` would read `folder/` as the file `folder`.
                    let name = path
                        .file_name()
                        .filter(|name| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()));
                    Self::draft(fs::canonicalize(folder_of(path))?.join(name.ok_or(error)?), None)
                }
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
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn cannot_write(path: &Path, error: io::Error) -> Failure {
    Failure::input(format_args!("cannot write `{}`: {error}", path.display()))
}
