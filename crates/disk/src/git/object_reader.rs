//! Reads raw objects through `git cat-file`. A checkout or an archive would apply the source's
//! attributes and the user's filters, which change bytes and run programs.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use super::FetchError;
use super::object_id::ObjectId;
use super::repository::Repository;

/// A request of this many ids fits in a pipe's buffer, so writing it cannot block while git waits
/// for its output to be read.
const MAX_IDS_PER_REQUEST: usize = 128;

pub(super) struct RawObject {
    pub size: u64,
    /// `None` if the caller declined the content.
    pub bytes: Option<Vec<u8>>,
}

/// Starts one process for each thread that reads concurrently, and reuses them.
pub(super) struct ObjectReader {
    pub repository: Repository,
    idle_processes: Mutex<Vec<BatchProcess>>,
}

impl ObjectReader {
    pub fn new(repository: Repository) -> Self {
        Self { repository, idle_processes: Mutex::default() }
    }

    /// Returns the objects `ids` in order. `should_retain` gets the size of each.
    pub fn read_objects(
        &self,
        ids: &[ObjectId],
        mut should_retain: impl FnMut(u64) -> bool,
    ) -> Result<Vec<RawObject>, FetchError> {
        let mut objects = Vec::with_capacity(ids.len());
        for request in ids.chunks(MAX_IDS_PER_REQUEST) {
            let lock_idle = || self.idle_processes.lock().unwrap_or_else(PoisonError::into_inner);
            let idle_process = lock_idle().pop();
            let mut process = idle_process.map_or_else(|| self.spawn_process(), Ok)?;
            process.send_request(request).map_err(|_| self.make_corruption_error())?;
            for _ in request {
                let object = process.receive_object(&mut should_retain);
                objects.push(object.map_err(|_| self.make_corruption_error())?);
            }
            lock_idle().push(process);
        }
        Ok(objects)
    }

    /// Streams the blob `id` from a process of its own.
    pub fn open_blob(&self, id: ObjectId) -> Result<impl Read + use<>, FetchError> {
        let mut process = self.spawn_process()?;
        let size = process.send_request(&[id]).and_then(|()| process.receive_size());
        Ok(BlobStream { remaining_bytes: size.map_err(|_| self.make_corruption_error())?, process })
    }

    pub fn make_corruption_error(&self) -> FetchError {
        FetchError::Damaged { directory: self.repository.directory.clone() }
    }

    fn spawn_process(&self) -> Result<BatchProcess, FetchError> {
        let mut command = self.repository.create_command("cat-file");
        command.arg("--batch").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(FetchError::GitMissing)?;
        let output = child.stdout.take().expect("stdout was piped");
        Ok(BatchProcess { child, output: BufReader::with_capacity(64 << 10, output) })
    }
}

struct BatchProcess {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl BatchProcess {
    fn send_request(&mut self, ids: &[ObjectId]) -> io::Result<()> {
        let lines: String = ids.iter().map(|id| format!("{id}\n")).collect();
        self.child.stdin.as_mut().expect("stdin was piped").write_all(lines.as_bytes())
    }

    /// Parses the header `ID TYPE SIZE`. For an absent object git prints `ID missing`.
    fn receive_size(&mut self) -> io::Result<u64> {
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        let size = header.strip_suffix('\n').and_then(|line| line.split(' ').nth(2)?.parse().ok());
        size.ok_or_else(|| io::ErrorKind::InvalidData.into())
    }

    fn receive_object(&mut self, should_retain: impl FnOnce(u64) -> bool) -> io::Result<RawObject> {
        let size = self.receive_size()?;
        let mut content = self.output.by_ref().take(size);
        let mut bytes = should_retain(size).then(|| vec![0; size as usize]);
        match &mut bytes {
            Some(bytes) => content.read_exact(bytes)?,
            None => drop(io::copy(&mut content, &mut io::sink())?),
        }
        // The line feed after the content is absent if the output was cut short.
        self.output.read_exact(&mut [0])?;
        Ok(RawObject { size, bytes })
    }
}

impl Drop for BatchProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

struct BlobStream {
    process: BatchProcess,
    remaining_bytes: u64,
}

impl Read for BlobStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.process.output.by_ref().take(self.remaining_bytes).read(buffer)?;
        if length == 0 && self.remaining_bytes > 0 && !buffer.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.remaining_bytes -= length as u64;
        Ok(length)
    }
}
