//! Lowers all that is fixed before Pi starts.

use std::time::Duration;

use harness_core::Mode;
use harness_document::{At, Kind, Node, Problem};
use harness_driver::Trust;
use harness_driver::internal::parse_time;

use super::lowering::{Lowering, name};
use super::names::Expanded;
use super::servers;
use crate::format::{Map, ScenarioKeys, Text};
use crate::script::{Flag, Mocks, Settings, Template};

/// The keys that are expanded once the script has begun, or never.
const LATER: [&str; 8] =
    ["script", "expect", "children", "mockTools", "mockMcp", "mockUI", "description", "name"];

impl Lowering {
    /// The captures of `children` must have been [declared](Self::declare).
    pub(crate) fn settings(&mut self, keys: &At<ScenarioKeys>) -> Result<Settings, Problem> {
        let servers = keys
            .mock_mcp
            .iter()
            .flat_map(|servers| servers.keys())
            .map(|name| format!("harness.mcp.{name}"));
        self.names.of_servers =
            servers.chain(["harness.modelUrl", "harness.modelKey"].map(str::to_owned)).collect();
        for (key, value) in keys.node.fields().iter().filter(|(key, _)| !LATER.contains(&name(key)))
        {
            let is_mock = name(key).starts_with("mock");
            self.check_names(
                value,
                if is_mock { Expanded::BeforeTheServers } else { Expanded::BeforeTheScript },
            )?;
        }
        if let Some(Text(time)) = &keys.clock {
            parse_time(time).map_err(|failure| time.node.problem(failure.message))?;
            self.has_clock = true;
        }
        keys.modes.iter().try_for_each(check_modes)?;
        let env = self.environment(&keys.env)?;
        let fixture = keys.fixture.as_ref().map(|path| self.fixture(path)).transpose()?;
        let files = self.written_files(&keys.files)?;
        let mocks = self.mocks(keys)?;
        let children = self.children(&keys.children)?;
        let texts = |texts: &Vec<Text>| texts.iter().map(|text| self.text(text)).collect();
        let flag = |value: &Text| match value.0.node.kind() {
            Kind::Bool(on, _) => Flag::Switch(*on),
            _ => Flag::Text(self.text(value)),
        };
        Ok(Settings {
            folder: self.folder.clone(),
            extensions: texts(&keys.extensions),
            skills: texts(&keys.skills),
            discover: keys.discover,
            flags: keys.flags.iter().map(|(name, value)| (name.clone(), flag(value))).collect(),
            system_prompt: self.optional_text(&keys.system_prompt),
            tools: keys.tools.as_ref().map(texts),
            pi_settings: keys.settings.as_ref().map(|settings| self.value(&settings.node)),
            api: keys.model.api.unwrap_or_default(),
            context_window: keys.model.context_window.map(u64::from),
            summary: self.optional_text(&keys.model.summary),
            models: keys.models.iter().map(servers::model).collect::<Result<_, _>>()?,
            trust: keys.trust.as_ref().map(trust).transpose()?,
            agent_dir: self.optional_text(&keys.agent_dir),
            clock: keys.clock.as_ref().map(|time| time.0.value.clone()),
            env,
            fixture,
            files,
            mocks,
            children,
            propagate_errors: keys.propagate_errors.unwrap_or(true),
            own_process: keys.isolation.is_some(),
            terminal: keys.terminal.map(|size| {
                (size.cols.map_or(80, |cols| cols.0), size.rows.map_or(24, |rows| rows.0))
            }),
            timeout: keys.timeout_ms.map(|ms| Duration::from_millis(ms.get())),
        })
    }

    fn environment(
        &self,
        env: &Option<At<Map<Text>>>,
    ) -> Result<Vec<(Template, Template)>, Problem> {
        let variables = self.text_pairs(env);
        for (name, value) in &variables {
            let text = name.expand(&self.placeholders)?;
            if text.is_empty() || text.contains(['=', '\0']) || value.written().contains('\0') {
                let message = "this cannot be an environment variable";
                return Err(Problem::new(name.span.clone(), message));
            }
        }
        Ok(variables)
    }

    fn fixture(&self, written: &Text) -> Result<Template, Problem> {
        let fixture = self.text(written);
        let path = self.folder.join(fixture.expand(&self.placeholders)?);
        // Pi's package may not be installed yet.
        if !fixture.written().contains("{{pi}}") && !path.is_dir() {
            return Err(written.0.node.problem(format!("there is no folder {}", path.display())));
        }
        Ok(fixture)
    }

    fn mocks(&mut self, keys: &ScenarioKeys) -> Result<Mocks, Problem> {
        let tools = keys.mock_tools.iter().flat_map(|tools| tools.node.fields());
        let commands = keys.mock_commands.iter().flat_map(|commands| commands.node.fields());
        Ok(Mocks {
            tools: tools.map(|tool| self.tool_mock(tool)).collect::<Result<_, _>>()?,
            user: self.user(keys.mock_ui.as_ref())?,
            pi: keys.mock_pi.as_ref().map(|replies| self.fake_pi(replies)).transpose()?,
            http: keys.mock_http.as_ref().map(|replies| self.http(replies)).transpose()?,
            mcp: keys
                .mock_mcp
                .as_ref()
                .map(|servers| self.mcp(servers))
                .transpose()?
                .unwrap_or_default(),
            commands: commands.map(|command| self.stand_in(command)).collect::<Result<_, _>>()?,
        })
    }
}

fn check_modes(modes: &At<Vec<Mode>>) -> Result<(), Problem> {
    match (0..modes.len()).find(|&index| modes[..index].contains(&modes[index])) {
        Some(index) => Err(modes.node.items()[index].problem("this mode is listed twice")),
        None if modes.is_empty() => {
            Err(modes.node.problem("with no mode, the scenario would never run"))
        }
        None => Ok(()),
    }
}

fn trust(node: &Node) -> Result<Trust, Problem> {
    match node.kind() {
        Kind::Bool(trusted, _) => Ok((*trusted).into()),
        Kind::Text(word) if word == "ask" => Ok(Trust::Ask),
        _ => Err(node.problem("expected `true`, `false` or `ask`")),
    }
}
