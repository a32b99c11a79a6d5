//! Serves the patches that a job's own `apply_patch` program sends, as the caller that started it.

use std::sync::Arc;

use tabhand_protocol::error::Result;
use tabhand_shell::{Channel, PatchRequest, Until};
use tokio::task::spawn_blocking;

use super::PatchCall;
use super::apply_patch::{SUCCESS, rows};
use crate::services::jobs::TrackedJob;
use crate::services::terms::Terms;
use crate::tools::Context;

/// Lasts as long as any process of `job`. `context` is that of the call that started it.
pub async fn serve_patches(mut channel: Channel, job: Arc<TrackedJob>, mut context: Context) {
    // The job may outlive its call, and what was allowed for the command says nothing of a patch.
    context.terms = Terms {
        chat: context.rights.chat.as_ref().map(|chat| chat.id.clone()),
        message: context.terms.message.take(),
        places: std::mem::take(&mut context.terms.places),
        ..Terms::default()
    };
    let serving = channel.serve(|request| {
        let context = context.clone();
        async {
            apply(request, &job, context)
                .await
                .map_err(|error| error.to_string())
        }
    });
    let served = tokio::select! {
        broken = serving => broken,
        () = job.job.wait(Until::Gone) => Ok(()),
    };
    match served {
        Ok(()) => {
            // The call that waits for this job goes first.
            tokio::task::yield_now().await;
            context.services.patch_command.hand_on(channel);
        }
        Err(error) => tracing::warn!(job = job.id, %error, "a job's channel for patches broke"),
    }
}

async fn apply(request: PatchRequest, job: &TrackedJob, context: Context) -> Result<String> {
    let PatchRequest { folder, patch } = request;
    job.own_edits.accept();
    let folder = Some(folder);
    let call = Arc::new(PatchCall { patch, folder });
    let mut context = context.renewed()?;
    while context.rights.asks() {
        let (call, asker) = (call.clone(), context.clone());
        let needs = spawn_blocking(move || call.needs(&asker)).await?;
        if context.obtain(needs).await? {
            break;
        }
    }
    let made = spawn_blocking(move || call.apply(&context)).await??;
    if let Some(change) = made.summary.change {
        job.watch.credit(change).await;
    }
    Ok(format!(
        "{SUCCESS}\n{}{}",
        rows(&made),
        made.notes.join("\n")
    ))
}
