//! The shapes of well-known credentials.

use Shape::{KeyBlock, Token};

/// One kind of credential.
pub(super) struct Format {
    pub(super) name: &'static str,
    /// What it begins with, separated by `|`. The shape is tried only where one of these stands.
    pub(super) prefixes: &'static str,
    /// What follows the prefix.
    pub(super) shape: Shape,
}

/// What follows a prefix, as a pattern. Where it has a group, only the group is secret.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// Random characters, after a prefix that starts a word.
    Token(&'static str),
    /// Any value, after a prefix that may end a longer name.
    Labelled(&'static str),
    /// The rest of a header, which key material must follow.
    KeyBlock(&'static str),
}

const fn format(name: &'static str, prefixes: &'static str, shape: Shape) -> Format {
    Format { name, prefixes, shape }
}

/// Distinctive enough to refuse a file for. Of two prefixes that begin alike, the longer is tried.
#[rustfmt::skip]
pub(super) const CERTAIN: &[Format] = &[
    format("a private key", "-----BEGIN ", KeyBlock(r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")),
    format("a PuTTY private key", "Private-Lines: ", KeyBlock(r"\d+")),
    format("an age secret key", "AGE-SECRET-KEY-1", Token(r"[A-Z0-9]{58}")),
    format("an Anthropic key", "sk-ant-", Token(r"[\w-]{24,}")),
    format("an OpenAI key", "sk-proj-|sk-svcacct-|sk-admin-", Token(r"[\w-]{32,}")),
    format("an OpenRouter key", "sk-or-v1-", Token(r"[a-f0-9]{64}\b")),
    format("a model provider's key", "sk-", Token(r"[[:alnum:]]{32,}")),
    format("a Groq key", "gsk_", Token(r"[[:alnum:]]{52}\b")),
    format("an xAI key", "xai-", Token(r"[[:alnum:]]{80}\b")),
    format("a Hugging Face token", "hf_", Token(r"[[:alnum:]]{34,40}\b")),
    format("a GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_", Token(r"[[:alnum:]]{36,}")),
    format("a GitHub token", "github_pat_", Token(r"\w{40,}")),
    format("a GitLab token", "glpat-|glrt-|gldt-", Token(r"[\w-]{20,}(?:\.\w\w\.\w{9})?")),
    format("an AWS access key", "AKIA|ASIA", Token(r"[A-Z0-9]{16}\b")),
    format("an AWS secret key", "aws_secret_access_key|AWS_SECRET_ACCESS_KEY|SecretAccessKey",
        Token(r#"[\\"' ]{0,16}[=:][\\"' ]{0,8}([[:alnum:]/+]{40})(?:[^[:alnum:]/+]|$)"#)),
    format("an Azure storage key", "AccountKey=", Token(r"([[:alnum:]/+]{86}==)")),
    format("a Google API key", "AIza", Token(r"[\w-]{35,}")),
    format("a Google OAuth secret", "GOCSPX-|ya29.", Token(r"[\w-]{28,}")),
    format("a Slack token", "xox", Token(r"[abeprs]-\d[[:alnum:]-]{20,}")),
    format("a Slack token", "xapp-", Token(r"\d-[[:alnum:]-]{24,}")),
    format("a Slack webhook", "hooks.slack.com/services/", Token(r"T\w{6,14}/B\w{6,14}/([[:alnum:]]{24,})")),
    format("a Stripe key", "sk_live_|rk_live_|whsec_", Token(r"[[:alnum:]]{24,}")),
    format("a SendGrid key", "SG.", Token(r"[\w-]{22}\.[\w-]{43}")),
    format("an npm token", "npm_", Token(r"[[:alnum:]]{36}\b")),
    format("a PyPI token", "pypi-AgE", Token(r"[\w-]{50,}")),
    format("a Docker Hub token", "dckr_pat_", Token(r"[\w-]{27,}")),
    format("a DigitalOcean token", "dop_v1_", Token(r"[a-f0-9]{64}\b")),
    format("a Shopify token", "shpat_", Token(r"[a-fA-F0-9]{32}\b")),
    format("a Vault token", "hvs.", Token(r"[\w-]{24,}")),
];

/// Too common in honest tests and examples to refuse a file for, but better kept out of a log.
#[rustfmt::skip]
pub(super) const LIKELY: &[Format] = &[
    format("a JSON web token", "eyJ", Token(r"[\w-]{10,1000}\.eyJ[\w-]{10,}\.[\w-]{16,}")),
    format("a bearer token", "Bearer |bearer ", Token(r"([\w.~+/-]{20,}=*)")),
    format("basic credentials", "Authorization: Basic ", Token(r"([[:alnum:]+/]{12,}=*)")),
    format("a Stripe test key", "sk_test_", Token(r"[[:alnum:]]{24,}")),
    format("a password in a URL", "://", Shape::Labelled(r#"[\w.%+-]{0,64}:([^\s/@"'\\<>{}$\[]{1,256})@"#)),
    format("a secret variable", "API_KEY=|SECRET_KEY=|_TOKEN=|_SECRET=|PASSWORD=",
        Shape::Labelled(r#"(?:\\?["'])?([\w+/~!@#%^*-][\w.+/=~!@#%^*-]{11,})"#)),
];
