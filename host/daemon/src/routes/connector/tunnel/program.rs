//! What the supervisor needs to know of any tunnel program.

use tabhand_shell::HelperSpec;
use url::Url;

pub struct Launch {
    pub spec: HelperSpec,
    /// Makes sense of one line of the program's log.
    pub read: fn(&str) -> Option<Report>,
    /// The name by which ChatGPT reaches a tunnel that has no URL.
    pub tunnel_id: Option<String>,
    /// A secret of the program's, which no message may repeat.
    pub key: Option<String>,
}

pub enum Report {
    /// The public URL, which is dead until the program has connected.
    Address(String),
    /// Calls can arrive, at this URL if the line names one.
    Connected(Option<String>),
    /// Calls cannot arrive, and the program keeps trying.
    Disconnected(String),
    Error(String),
}

impl Launch {
    pub fn new<'a>(
        program: &str,
        args: impl IntoIterator<Item = &'a str>,
        read: fn(&str) -> Option<Report>,
    ) -> Self {
        let spec = HelperSpec {
            program: program.to_owned(),
            args: args.into_iter().map(str::to_owned).collect(),
            ..HelperSpec::default()
        };
        Self {
            spec,
            read,
            tunnel_id: None,
            key: None,
        }
    }
}

pub fn https_origin(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| url.scheme() == "https")?;
    Some(url.origin().ascii_serialization())
}
