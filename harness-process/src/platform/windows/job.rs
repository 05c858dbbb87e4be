//! A job object, which holds a program and all that it starts. The system ends them when the last handle to it closes.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use windows_sys::Wdk::System::Threading::{
    NtQueryInformationProcess, ProcessCommandLineInformation,
};
use windows_sys::Win32::Foundation::{UNICODE_STRING, WAIT_TIMEOUT};
use windows_sys::Win32::System::JobObjects::{
    CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE,
    QueryFullProcessImageNameW, WaitForSingleObject,
};

use super::calls::{owned, succeeded};

/// A process that is stuck in the kernel must not hold the test up for ever.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_PROCESSES: usize = 4096;
const LONGEST_TEXT: usize = 32768;

#[derive(Debug)]
pub(super) struct Job(pub(super) OwnedHandle);

impl Job {
    pub(super) fn new() -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the job has no attributes and no name, and the limits outlive the call.
        unsafe {
            let job = owned(CreateJobObjectW(null(), null()))?;
            succeeded(SetInformationJobObject(
                job.as_raw_handle(),
                class,
                (&raw const limits).cast(),
                size,
            ))?;
            Ok(Self(job))
        }
    }

    fn members(&self) -> Vec<(u32, OwnedHandle)> {
        #[repr(C)]
        struct List {
            _assigned: u32,
            listed: u32,
            ids: [usize; MOST_PROCESSES],
        }
        let mut list = List { _assigned: 0, listed: 0, ids: [0; MOST_PROCESSES] };
        let (class, size) = (JobObjectBasicProcessIdList, size_of::<List>() as u32);
        // SAFETY: the list has the layout and the size that are given. If the call fails, it stays empty.
        unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                class,
                (&raw mut list).cast(),
                size,
                null_mut(),
            )
        };
        let open = |&id: &usize| {
            let rights = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE;
            // SAFETY: the call takes no pointers.
            Some((id as u32, unsafe { owned(OpenProcess(rights, 0, id as u32)) }.ok()?))
        };
        list.ids.iter().take(list.listed as usize).filter_map(open).collect()
    }

    /// The id and the command line of each live process, but for the hosts of consoles.
    pub(super) fn processes(&self) -> Vec<(u32, String)> {
        let live =
            self.members().into_iter().filter(|(_, process)| outlasts(process, Duration::ZERO));
        let described = live.filter_map(|(id, process)| {
            let image =
                image(&process).filter(|image| !image.to_lowercase().ends_with(r"\conhost.exe"))?;
            Some((id, command_line(&process).unwrap_or(image)))
        });
        described.collect()
    }

    /// Ends every process, and returns once they are gone and hold no file.
    pub(super) fn kill(&self) {
        let (members, deadline) = (self.members(), Instant::now() + PATIENCE);
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
        for (_, process) in members.into_iter().chain(self.members()) {
            outlasts(&process, deadline.saturating_duration_since(Instant::now()));
        }
    }
}

/// Waits up to `time` for a process to end.
fn outlasts(process: &OwnedHandle, time: Duration) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), time.as_millis() as u32) == WAIT_TIMEOUT }
}

fn image(process: &OwnedHandle) -> Option<String> {
    let (mut path, mut length) = (vec![0; LONGEST_TEXT], LONGEST_TEXT as u32);
    // SAFETY: the buffer has the length that is given.
    let found = unsafe {
        QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &mut length)
    };
    (found != 0).then(|| String::from_utf16_lossy(&path[..length as usize]))
}

fn command_line(process: &OwnedHandle) -> Option<String> {
    let mut buffer = vec![0_u64; LONGEST_TEXT / 2];
    let (class, size) = (ProcessCommandLineInformation, size_of_val(&buffer[..]) as u32);
    // SAFETY: the buffer is aligned and has the size that is given. On success it begins with a string that points into it.
    unsafe {
        let start = buffer.as_mut_ptr();
        if NtQueryInformationProcess(process.as_raw_handle(), class, start.cast(), size, null_mut())
            < 0
        {
            return None;
        }
        let text =
            Some(start.cast::<UNICODE_STRING>().read()).filter(|text| !text.Buffer.is_null())?;
        Some(String::from_utf16_lossy(std::slice::from_raw_parts(
            text.Buffer,
            usize::from(text.Length) / 2,
        )))
    }
}
