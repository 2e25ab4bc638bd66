//! Graphs, which are made by capturing a stream. They keep bare addresses, and nothing alive.

use std::thread;

use crate::state::Handle;
use crate::status::{
    GRAPH_EXEC_UPDATE_FAILURE, ILLEGAL_STATE, INVALID_VALUE, STREAM_CAPTURE_INVALIDATED,
    STREAM_CAPTURE_WRONG_THREAD, require, violation,
};
use crate::work::Capture;

const THREAD_LOCAL: u32 = 1;

calls! {
    fn cuStreamBeginCapture_v2(driver, stream: Handle, mode: u32) {
        if mode != THREAD_LOCAL {
            violation("a capture that is not thread-local bans other threads' calls, or lets mistakes pass");
        }
        let stream = driver.context()?.stream(stream)?;
        require(stream.capture.is_none(), ILLEGAL_STATE)?;
        stream.capture = Some(Capture { thread: thread::current().id(), work: Vec::new(), is_valid: true });
        Ok(())
    }

    fn cuStreamEndCapture(driver, stream: Handle, graph: *mut Handle) {
        let handle = driver.new_handle();
        let context = driver.context()?;
        let capture = context.stream(stream)?.capture.take().ok_or(ILLEGAL_STATE)?;
        *graph = 0;
        require(capture.thread == thread::current().id(), STREAM_CAPTURE_WRONG_THREAD)?;
        require(capture.is_valid, STREAM_CAPTURE_INVALIDATED)?;
        context.graphs.insert(handle, capture.work);
        *graph = handle;
        Ok(())
    }

    fn cuGraphInstantiateWithFlags(driver, executable: *mut Handle, graph: Handle, flags: u64) {
        let handle = driver.new_handle();
        let context = driver.context()?;
        require(flags == 0, INVALID_VALUE)?;
        context.executables.insert(handle, context.graphs.get(&graph).ok_or(INVALID_VALUE)?.clone());
        *executable = handle;
        Ok(())
    }

    fn cuGraphExecUpdate_v2(driver, executable: Handle, graph: Handle, result: *mut [usize; 3]) {
        const TOPOLOGY_CHANGED: usize = 2;
        let context = driver.context()?;
        let new = context.graphs.get(&graph).ok_or(INVALID_VALUE)?;
        let old = context.executables.get_mut(&executable).ok_or(INVALID_VALUE)?;
        let alike = old.iter().map(|work| work.kind).eq(new.iter().map(|work| work.kind));
        *result = [if alike { 0 } else { TOPOLOGY_CHANGED }, 0, 0];
        require(alike, GRAPH_EXEC_UPDATE_FAILURE).map(|()| old.clone_from(new))
    }

    fn cuGraphLaunch(driver, executable: Handle, stream: Handle) {
        let context = driver.context()?;
        let steps = context.executables.get(&executable).ok_or(INVALID_VALUE)?.clone();
        steps.into_iter().try_for_each(|work| context.enqueue(stream, work))
    }

    fn cuGraphExecDestroy(driver, executable: Handle) {
        driver.context()?.executables.remove(&executable).map(drop).ok_or(INVALID_VALUE)
    }

    fn cuGraphDestroy(driver, graph: Handle) {
        driver.context()?.graphs.remove(&graph).map(drop).ok_or(INVALID_VALUE)
    }
}
