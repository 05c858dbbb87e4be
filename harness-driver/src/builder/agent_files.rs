//! Writes the files that Pi reads its settings, its models and its MCP servers from.

use std::path::Path;

use harness_core::{Failure, FailureKind};
use harness_model::{MODEL, PROVIDER};
use harness_process::Home;
use harness_process::internal::write_file;
use serde_json::{Value, json};

use super::setup::Setup;
use crate::models::{self, ScriptedModel};
use crate::servers::Ports;
use crate::trust::Trust;
use crate::workspace::{merge, read_object};

/// What the files came to.
pub(super) struct AgentFiles {
    pub(super) settings: Value,
    /// The model to start on, as `provider/id`.
    pub(super) model: String,
    /// If the settings chose it, whether `models.json` has its provider.
    pub(super) chosen_is_listed: Option<bool>,
}

pub(super) fn write(
    setup: &Setup,
    home: &Home,
    (cwd, folder): (&Path, &Path),
    ports: &Ports,
) -> Result<AgentFiles, Failure> {
    let scripted: Vec<_> = [ScriptedModel::usual(setup.context_window)]
        .into_iter()
        .chain(setup.models.clone())
        .collect();
    let listed = write_models(setup, folder, &scripted, ports)?;
    write_mcp(setup, folder, ports)?;
    let own = own_settings(setup, folder)?;
    let mut choosing = own.clone();
    let project = cwd.join(".pi/settings.json");
    if setup.trust.map_or(setup.discover, |trust| trust == Trust::Trusted) {
        // Pi only warns of a project's file that it cannot read.
        merge(&mut choosing, read_object(&project).unwrap_or_else(|_| json!({})));
    }
    // Pi asks about trust only where there is something to trust.
    if setup.trust == Some(Trust::Ask) && setup.cwd.is_none() && !project.exists() {
        write_file(&project, "{}")?;
    }
    let chosen = if setup.live.is_some() { None } else { models::chosen(&choosing, &scripted)? };
    let (provider, id) = match (&chosen, &setup.live) {
        (Some((provider, id)), _) => (provider.as_str(), id.as_str()),
        (None, Some(live)) => live.provider_and_id()?,
        (None, None) => (PROVIDER, MODEL),
    };
    // The default model is for child agents, which do not get our command line.
    let mut settings = json!({
        "defaultProvider": provider,
        "defaultModel": id,
        "cacheWarming": "off",
        "quietStartup": true,
        "lastChangelogVersion": home.toolchain().pi().version,
    });
    if setup.live.is_none() {
        settings["retry"] = json!({ "baseDelayMs": 1 });
    }
    merge(&mut settings, own);
    if setup.trust == Some(Trust::Ask) {
        settings["defaultProjectTrust"] = "ask".into();
    }
    write_file(&folder.join("settings.json"), settings.to_string())?;
    let chosen_is_listed = chosen.as_ref().map(|_| listed["providers"].get(provider).is_some());
    Ok(AgentFiles { settings, model: format!("{provider}/{id}"), chosen_is_listed })
}

fn own_settings(setup: &Setup, folder: &Path) -> Result<Value, Failure> {
    let mut settings = read_object(&folder.join("settings.json"))?;
    for over in &setup.settings {
        if !over.is_object() {
            return Err(
                FailureKind::Invalid.because(format!("settings must be an object, not {over}"))
            );
        }
        merge(&mut settings, over.clone());
    }
    Ok(settings)
}

fn write_models(
    setup: &Setup,
    folder: &Path,
    scripted: &[ScriptedModel],
    ports: &Ports,
) -> Result<Value, Failure> {
    let path = folder.join("models.json");
    let mut file = read_object(&path)?;
    if let Some(live) = &setup.live {
        merge(&mut file, live.models_json()?);
    }
    if let Some(port) = &ports.model {
        models::enter(&mut file, scripted, setup.api, port)?;
    }
    write_file(&path, file.to_string())?;
    Ok(file)
}

fn write_mcp(setup: &Setup, folder: &Path, ports: &Ports) -> Result<(), Failure> {
    let path = folder.join("mcp.json");
    for server in &setup.mcp {
        let mut entry =
            json!({ "url": ports.variables.get(&format!("harness.mcp.{}", server.name)) });
        server.exposure.iter().for_each(|exposure| entry["exposure"] = exposure.as_str().into());
        let mut file = read_object(&path)?;
        merge(&mut file, json!({ "mcpServers": { &server.name: entry } }));
        write_file(&path, file.to_string())?;
    }
    Ok(())
}
