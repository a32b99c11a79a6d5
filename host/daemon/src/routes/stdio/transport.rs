//! The daemon's end of `tabhand mcp`: a JSON-RPC message to a line. Unlike rmcp's own transport,
//! it says why it refuses a line, and keeps the connection until every request has its answer.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use futures::future::BoxFuture;
use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage,
    ClientNotification, ClientRequest, JsonRpcMessage, JsonRpcVersion2_0, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tabhand_ipc::Stream;
use tabhand_protocol::wire::rpc::END_OF_MCP;
use tokio::io::{AsyncWriteExt, ReadHalf, WriteHalf};
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use crate::lines::{self, Line, LineReader};

/// Several times the largest patch or file that a tool takes.
const MAX_LINE_BYTES: usize = 64 << 20;
/// Requests of one client that may be unanswered at once. Past it, its input waits.
const MAX_IN_FLIGHT: usize = 256;

pub struct Lines {
    input: LineReader<ReadHalf<Stream>>,
    ended: bool,
    /// Kept here while it is written, since `receive` may be dropped at any await.
    refusal: Option<BoxFuture<'static, io::Result<()>>>,
    owed: watch::Sender<HashSet<RequestId>>,
    writer: SharedWriter,
    gone: CancellationToken,
}

#[derive(Clone)]
pub struct SharedWriter(Arc<Mutex<WriteHalf<Stream>>>);

impl SharedWriter {
    pub async fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.0.lock().await.write_all(bytes).await
    }

    async fn send(self, message: ServerJsonRpcMessage) -> io::Result<()> {
        let mut line = serde_json::to_vec(&message)?;
        line.push(b'\n');
        self.write(&line).await
    }
}

impl Lines {
    pub fn new(stream: Stream) -> Self {
        let (input, output) = tokio::io::split(stream);
        Self {
            input: LineReader::new(input, MAX_LINE_BYTES),
            ended: false,
            refusal: None,
            owed: watch::Sender::default(),
            writer: SharedWriter(Arc::new(Mutex::new(output))),
            gone: CancellationToken::new(),
        }
    }

    pub fn writer(&self) -> SharedWriter {
        self.writer.clone()
    }

    /// Cancelled when nothing more will be received, and nothing owed can still be sent.
    pub fn gone(&self) -> CancellationToken {
        self.gone.clone()
    }

    async fn next_message(&mut self) -> Option<ClientJsonRpcMessage> {
        let mut owed = self.owed.subscribe();
        while !self.ended {
            if let Some(refusal) = &mut self.refusal {
                refusal.await.ok()?;
                self.refusal = None;
            }
            owed.wait_for(|owed| owed.len() < MAX_IN_FLIGHT)
                .await
                .ok()?;
            let parsed = match self.input.next().await? {
                Line::TooLong => {
                    let message = format!(
                        "a line is longer than {} MiB. Nothing ran. Send less at a time.",
                        MAX_LINE_BYTES >> 20
                    );
                    Err((ErrorData::invalid_request(message, None), None))
                }
                Line::Whole(line) => match lines::content(&line) {
                    [] => continue,
                    [END_OF_MCP] => {
                        self.ended = true;
                        continue;
                    }
                    json => message_in(json).map_err(|error| unreadable(json, &error)),
                },
            };
            match parsed {
                Ok(message) => return Some(message),
                Err((error, id)) => {
                    let refusal = self.writer().send(JsonRpcMessage::error(error, id));
                    self.refusal = Some(Box::pin(refusal));
                }
            }
        }
        tokio::select! {
            _ = owed.wait_for(HashSet::is_empty) => None,
            _ = self.input.next() => None,
        }
    }

    fn note(&self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(request) => {
                // A subscription is answered only by its end.
                if !matches!(
                    request.request,
                    ClientRequest::SubscriptionsListenRequest(_)
                ) {
                    self.owed.send_if_modified(|owed| {
                        owed.insert(request.id.clone());
                        false
                    });
                }
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.owed.send_if_modified(|owed| owed.remove(id));
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
    }
}

/// Nearly every message is a tool call. rmcp would copy it several times over, and try a dozen other
/// requests first.
fn message_in(json: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct ToolCall {
        #[serde(rename = "jsonrpc")]
        _version: JsonRpcVersion2_0,
        #[serde(rename = "method")]
        _method: CallToolRequestMethod,
        id: RequestId,
        params: CallToolRequestParams,
    }
    let Ok(ToolCall { id, mut params, .. }) = serde_json::from_slice(json) else {
        return serde_json::from_slice(json);
    };
    let meta = params.meta.take();
    let mut request = CallToolRequest::new(params);
    if let Some(meta) = meta {
        request.extensions.insert(meta);
    }
    Ok(JsonRpcMessage::request(request.into(), id))
}

/// The refusal goes under the request's id where one can be made out, so that its sender hears it.
fn unreadable(json: &[u8], cause: &serde_json::Error) -> (ErrorData, Option<RequestId>) {
    #[derive(serde::Deserialize)]
    struct Envelope {
        id: RequestId,
    }
    let id = serde_json::from_slice(json).ok().map(|Envelope { id }| id);
    let error = if cause.is_data() {
        ErrorData::invalid_request("a line is not an MCP message. Nothing ran.", None)
    } else {
        ErrorData::parse_error(format!("a line is not JSON: {cause}. Nothing ran."), None)
    };
    (error, id)
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(response.id.clone()),
            JsonRpcMessage::Error(error) => error.id.clone(),
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
        };
        let (writer, owed) = (self.writer(), self.owed.clone());
        async move {
            let sent = writer.send(message).await;
            owed.send_if_modified(|owed| answered.is_some_and(|id| owed.remove(&id)));
            sent
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.next_message().await;
        match &message {
            Some(message) => self.note(message),
            None => self.gone.cancel(),
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
