//! `pi -p` and `pi --mode json -p`: a process for each turn.

use std::sync::Arc;

use harness_core::playbook::Action;
use harness_core::{Failure, Mode};
use harness_driver::internal::{
    DriveError, Driver, Link, Plan, StdoutHandler, async_trait, attachment_file,
};

use crate::wire::Records;

/// Linux allows 128 KiB for one argument, and Pi's extensions may pass it on.
const LONGEST_ARGUMENT: usize = 100_000;

pub(super) struct PrintDriver {
    plan: Arc<Plan>,
    has_run: bool,
}

impl StdoutHandler for Records {
    fn push(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        Self::push(self, bytes).map(drop)
    }

    fn finish(&mut self) -> Result<(), Failure> {
        Self::finish(self)
    }
}

impl PrintDriver {
    pub(super) fn new(plan: Arc<Plan>) -> Self {
        Self { plan, has_run: false }
    }

    async fn run(
        &mut self,
        link: &Link,
        prompt: &str,
        images: &[String],
    ) -> Result<(), DriveError> {
        self.has_run = true;
        let files = images.iter().enumerate().map(|(index, image)| {
            Ok(format!(
                "@{}",
                attachment_file(image, &self.plan.temporary.join(format!("image-{index}")))?
                    .display()
            ))
        });
        let files = files.collect::<Result<Vec<_>, Failure>>()?;
        let process = Arc::new(self.plan.cli().spawn()?);
        let mut args: Vec<_> = files.iter().map(String::as_str).chain(["--print"]).collect();
        // Pi would take these for a flag or a file. Standard input is not the first choice, since Pi trims it.
        if prompt.is_empty() || prompt.starts_with(['-', '@']) || prompt.len() > LONGEST_ARGUMENT {
            process.stdin().send(prompt);
        } else {
            args.push(prompt);
        }
        process.stdin().close();
        if self.plan.mode == Mode::Json {
            args.extend(["--mode", "json"]);
            link.attach(process, Records::default());
        } else {
            link.attach(process, ());
        }
        link.expect_exit();
        link.open(&args).await?;
        link.exited().await;
        Ok(())
    }
}

#[async_trait]
impl Driver for PrintDriver {
    async fn start(&mut self, _link: &Link) -> Result<(), DriveError> {
        Ok(())
    }

    async fn perform(&mut self, link: &Link, action: &Action) -> Result<(), DriveError> {
        match action {
            Action::Prompt(prompt) => self.run(link, prompt, &[]).await,
            Action::PromptWithImages { text, images } => self.run(link, text, images).await,
            _ => link.perform(action).await,
        }
    }

    /// A test with no turn must still load its extensions.
    async fn stop(&mut self, link: &Link) -> Result<(), DriveError> {
        if self.has_run { Ok(()) } else { self.run(link, "", &[]).await }
    }
}
