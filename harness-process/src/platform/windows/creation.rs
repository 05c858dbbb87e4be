//! Creates a process that is in its job from its first moment, and inherits only its three streams. std can do neither.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::HPCON;
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DeleteProcThreadAttributeList,
    EXTENDED_STARTUPINFO_PRESENT, InitializeProcThreadAttributeList,
    PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROC_THREAD_ATTRIBUTE_JOB_LIST,
    PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, PROCESS_INFORMATION, STARTF_USESTDHANDLES, STARTUPINFOEXW,
    UpdateProcThreadAttribute,
};

use super::calls::{owned, succeeded, wide};
use super::command_line::command_line;
use super::job::Job;
use super::terminal::Terminal;
use crate::platform::request::Request;

pub(super) enum Streams<'a> {
    /// Standard input, output and error.
    Pipes([OwnedHandle; 3]),
    Terminal(&'a Terminal),
}

/// Gives its handle and its id.
pub(super) fn create(
    request: &Request,
    job: &Job,
    streams: &Streams,
) -> io::Result<(OwnedHandle, u32)> {
    let (program, line) = command_line(&request.program, &request.args)?;
    let (program, mut line, cwd) = (wide(program), wide(line), request.cwd.as_ref().map(wide));
    let mut variables = Vec::from_iter(&request.variables);
    variables.sort_by_key(|(name, _)| name.to_ascii_uppercase());
    let pairs = variables.into_iter().map(|(name, value)| [&**name, value].join("=".as_ref()));
    let pairs: Vec<_> = pairs.collect();
    if pairs.iter().any(|pair| pair.as_encoded_bytes().contains(&0)) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "a variable has a NUL in it"));
    }
    let environment: Vec<u16> = pairs.iter().flat_map(wide).chain([0, 0]).collect();

    let (mut startup, mut started) = (STARTUPINFOEXW::default(), PROCESS_INFORMATION::default());
    let info = &mut startup.StartupInfo;
    // With no handles given, a program takes those of its console, and not this process's.
    (info.cb, info.dwFlags) = (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES);
    let mut flags = CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    let pipes;
    let (of_streams, inherits) = match streams {
        Streams::Pipes(handles) => {
            pipes = handles.each_ref().map(AsRawHandle::as_raw_handle);
            for pipe in pipes {
                // SAFETY: the handle is open.
                succeeded(unsafe {
                    SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)
                })?;
            }
            [info.hStdInput, info.hStdOutput, info.hStdError] = pipes;
            // A console of its own keeps the user's Ctrl+C from reaching Pi before the test has seen it.
            flags |= CREATE_NO_WINDOW;
            ((PROC_THREAD_ATTRIBUTE_HANDLE_LIST, pipes.as_ptr().cast(), size_of_val(&pipes)), true)
        }
        Streams::Terminal(terminal) => (
            (PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, terminal.0 as *const _, size_of::<HPCON>()),
            false,
        ),
    };
    let jobs = [job.0.as_raw_handle()];
    let attributes =
        [of_streams, (PROC_THREAD_ATTRIBUTE_JOB_LIST, jobs.as_ptr().cast(), size_of_val(&jobs))];
    // SAFETY: the list gets the size that the system asks for, and it, each attribute and each text outlive the calls.
    unsafe {
        let (count, mut size) = (attributes.len() as u32, 0);
        InitializeProcThreadAttributeList(null_mut(), count, 0, &mut size);
        let mut storage = vec![0_usize; size.div_ceil(size_of::<usize>())];
        let list = storage.as_mut_ptr().cast();
        succeeded(InitializeProcThreadAttributeList(list, count, 0, &mut size))?;
        startup.lpAttributeList = list;
        let added = attributes.into_iter().try_for_each(|(name, value, size)| {
            succeeded(UpdateProcThreadAttribute(
                list,
                0,
                name as usize,
                value,
                size,
                null_mut(),
                null(),
            ))
        });
        let created = added.and_then(|()| {
            succeeded(CreateProcessW(
                program.as_ptr(),
                line.as_mut_ptr(),
                null(),
                null(),
                inherits.into(),
                flags,
                environment.as_ptr().cast(),
                cwd.as_ref().map_or(null(), |cwd| cwd.as_ptr()),
                (&raw const startup).cast(),
                &mut started,
            ))
        });
        DeleteProcThreadAttributeList(list);
        drop(created.and_then(|()| owned(started.hThread))?);
        Ok((owned(started.hProcess)?, started.dwProcessId))
    }
}
