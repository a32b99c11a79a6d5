//! Keeps a setting from meaning more after an upgrade than it did when the user chose it.

use tabhand_ipc::Home;
use tabhand_protocol::error::Result;

use crate::config_file::ConfigFile;
use crate::store::Store;

const CAP: &str = "relay.max_auto_messages";

/// Call this before the store is opened, since its format tells which release ran last.
pub fn carry_settings_over(home: &Home, config: &ConfigFile) -> Result<()> {
    // With format 1, a cap of 0 let no message out. It now lifts the cap, and 1 is the strictest.
    if Store::check_format(&home.store_file())? == 1 && config.get(CAP).is_ok_and(|cap| cap == 0) {
        match config.set_typed(CAP, "1") {
            Ok(()) => tracing::warn!("{CAP} was 0, which now means no cap, so it was set to 1"),
            Err(error) => tracing::warn!("{CAP} is 0, which now means no cap: {error}"),
        }
    }
    Ok(())
}
