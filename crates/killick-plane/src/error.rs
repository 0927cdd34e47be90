use std::io;

/// What can go wrong with a control plane or its programs.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or process operation failed.
    #[error("cannot {action}")]
    Io {
        /// What was tried.
        action: String,
        /// Why it failed.
        source: io::Error,
    },
    /// A program is missing and could not be installed.
    #[error("cannot install {package}: {reason}")]
    Install {
        /// What was to be installed.
        package: String,
        /// Why that failed, with the remedy.
        reason: String,
    },
    /// A server ended, or did not become ready.
    #[error("{what} did not start:\n{log}")]
    Start {
        /// The server.
        what: String,
        /// The end of its log.
        log: String,
    },
    /// The API server refused a request.
    #[error("{request}: {code}: {message}")]
    Refused {
        /// The method and path.
        request: String,
        /// The HTTP status.
        code: u16,
        /// The server's explanation.
        message: String,
    },
    /// A request got no answer.
    #[error("{request}: {reason}")]
    Unanswered {
        /// The method and path.
        request: String,
        /// Why.
        reason: String,
    },
    /// The API server does not serve a kind.
    #[error("the API server does not serve {0}")]
    UnknownKind(String),
    /// Text is not a Kubernetes version that killick supports.
    #[error("`{0}` is not a full Kubernetes version from 1.30.0 on, such as 1.34.3")]
    Version(String),
}

impl Error {
    /// The HTTP status, if the API server refused a request.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// For `map_err`: says what was tried.
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { action: action.into(), source }
    }
}

/// The last lines of a log.
pub(crate) fn tail(log: &[u8]) -> String {
    let text = String::from_utf8_lossy(log);
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(15)..].join("\n")
}
