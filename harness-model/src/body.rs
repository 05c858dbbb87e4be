//! A response body that can end, break or stay open.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::Notify;

/// One piece of data, and what follows it.
pub(crate) struct Body {
    data: Option<Bytes>,
    /// Gives the rest, or nothing to break the connection. Without it, the body ends after the data.
    until: Option<Pin<Box<dyn Future<Output = Option<String>> + Send>>>,
}

impl Body {
    pub(crate) fn whole(data: String) -> Self {
        Self { data: Some(data.into()), until: None }
    }

    pub(crate) fn endless(data: String) -> Self {
        Self { until: Some(Box::pin(std::future::pending())), ..Self::whole(data) }
    }

    pub(crate) fn continued(
        data: String,
        rest: impl Future<Output = String> + Send + 'static,
    ) -> Self {
        Self { until: Some(Box::pin(async { Some(rest.await) })), ..Self::whole(data) }
    }

    pub(crate) fn broken(data: String, silence: Duration, flushed: Arc<Notify>) -> Self {
        let until = async move {
            // hyper throws away what it has not yet written when a body fails.
            flushed.notified().await;
            if !silence.is_zero() {
                tokio::time::sleep(silence).await;
            }
            None
        };
        Self { until: Some(Box::pin(until)), ..Self::whole(data) }
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if let Some(data) = self.data.take().filter(|data| !data.is_empty()) {
            return Poll::Ready(Some(Ok(Frame::data(data))));
        }
        let Some(until) = &mut self.until else { return Poll::Ready(None) };
        let rest = ready!(until.as_mut().poll(context));
        self.until = None;
        Poll::Ready(Some(
            rest.map(|rest| Frame::data(rest.into()))
                .ok_or(io::ErrorKind::ConnectionAborted.into()),
        ))
    }

    fn size_hint(&self) -> SizeHint {
        match self.until {
            None => SizeHint::with_exact(self.data.as_ref().map_or(0, Bytes::len) as u64),
            Some(_) => SizeHint::default(),
        }
    }
}

/// A connection that tells when everything buffered has been written.
pub(crate) struct Socket {
    io: TokioIo<TcpStream>,
    flushed: Arc<Notify>,
}

impl Socket {
    pub(crate) fn new(stream: TcpStream) -> (Self, Arc<Notify>) {
        // Only speed depends on it.
        let _ = stream.set_nodelay(true);
        let flushed = Arc::new(Notify::new());
        (Self { io: TokioIo::new(stream), flushed: Arc::clone(&flushed) }, flushed)
    }
}

impl Read for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(context, buffer)
    }
}

impl Write for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        data: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(context, data)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        data: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write_vectored(context, data)
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let result = ready!(Pin::new(&mut self.io).poll_flush(context));
        self.flushed.notify_waiters();
        Poll::Ready(result)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(context)
    }
}
