//! Lowers what stands in for servers: models, HTTP and MCP.

use std::time::Duration;

use harness_core::pattern::Shape;
use harness_document::{At, Node, Problem};
use harness_driver::ScriptedModel;

use super::lowering::{Lowering, name};
use super::names::Expanded;
use crate::format::{FurtherModelKeys, HttpReplyKeys, Map, McpServerKeys, McpToolKeys};
use crate::script::{HttpReply, McpServer, McpTool, Named};

pub(super) fn model(node: &Node) -> Result<ScriptedModel, Problem> {
    let model = match node.as_text() {
        Some(name) => ScriptedModel::new(name),
        None => {
            let keys: FurtherModelKeys = node.read()?;
            let mut model = ScriptedModel::new(keys.id.0.value);
            model = keys.api.into_iter().fold(model, ScriptedModel::api);
            model = keys
                .context_window
                .map(u64::from)
                .into_iter()
                .fold(model, ScriptedModel::context_window);
            model = keys.reasoning.into_iter().fold(model, ScriptedModel::reasoning);
            model = keys.images.into_iter().fold(model, ScriptedModel::images);
            keys.cost.iter().fold(model, |model, cost| {
                model.cost(cost.input, cost.output, cost.cache_read, cost.cache_write)
            })
        }
    };
    model.provider_and_id().map_err(|failure| node.problem(failure.message))?;
    Ok(model)
}

impl Lowering {
    pub(super) fn http(&self, replies: &Node) -> Result<Named<HttpReply>, Problem> {
        let items = replies.items().iter().map(|reply| self.http_reply(&reply.read()?));
        Ok(Named {
            name: "http".to_owned(),
            span: replies.span(),
            items: items.collect::<Result<_, _>>()?,
        })
    }

    fn http_reply(&self, keys: &At<HttpReplyKeys>) -> Result<HttpReply, Problem> {
        if let Some(json) = keys.json.as_ref().filter(|_| keys.body.is_some()) {
            return Err(json.problem("a reply has either `body` or `json`"));
        }
        let reply = HttpReply {
            span: keys.node.span(),
            pattern: keys
                .pattern
                .as_ref()
                .map(|node| self.pattern(node, Shape::HTTP_REQUEST))
                .transpose()?,
            status: keys.status,
            headers: self.text_pairs(&keys.headers),
            body: self.texts(&keys.body)?,
            json: keys.json.as_ref().map(|json| self.value(json)),
            delay: Duration::from_millis(keys.delay_ms.unwrap_or_default()),
            fault: keys.fails,
        };
        drop(reply.expand(&self.placeholders)?);
        Ok(reply)
    }

    pub(super) fn mcp(&self, servers: &At<Map<McpServerKeys>>) -> Result<Vec<McpServer>, Problem> {
        let lowered = servers.node.fields().iter().zip(servers.values()).map(|((key, _), keys)| {
            let is_plain =
                |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
            if name(key).is_empty() || !name(key).chars().all(is_plain) {
                return Err(key.problem("a server's name is made of letters, digits, `_` and `-`"));
            }
            let tools = keys.tools.iter().map(|(name, tool)| self.mcp_tool(name, tool));
            Ok(McpServer {
                name: name(key).to_owned(),
                exposure: self.optional_text(&keys.exposure),
                tools: tools.collect::<Result<_, _>>()?,
            })
        });
        lowered.collect()
    }

    fn mcp_tool(&self, name: &str, keys: &At<McpToolKeys>) -> Result<McpTool, Problem> {
        for (_, value) in ["description", "inputSchema", "outputSchema", "annotations"]
            .iter()
            .filter_map(|key| keys.node.field(key))
        {
            self.check_names(value, Expanded::BeforeTheServers)?;
        }
        let results = self.tool_mock(&(keys.node.clone(), keys.result.clone()))?;
        let [input_schema, output_schema, annotations] =
            [&keys.input_schema, &keys.output_schema, &keys.annotations]
                .map(|part| part.as_ref().map(|part| self.value(&part.node)));
        let is_known = [&input_schema, &output_schema, &annotations]
            .into_iter()
            .flatten()
            .all(|part| part.is_constant());
        let tool = McpTool {
            description: self.optional_text(&keys.description),
            input_schema,
            output_schema,
            annotations,
            results: Named { name: name.to_owned(), ..results },
        };
        if is_known {
            drop(tool.declare(harness_driver::McpTool::new(name, |_| ""), &self.placeholders)?);
        }
        Ok(tool)
    }
}
