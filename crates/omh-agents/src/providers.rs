//! The providers of models: the variables that hold their keys, and the hosts that they answer at.

use omh_process::{HostPattern, is_secret_name};

pub(crate) struct Provider {
    /// As agents spell it before a model's name.
    names: &'static str,
    /// How its variables' names begin.
    prefix: &'static str,
    /// Its keys, beside `PREFIX_API_KEY`.
    other_keys: &'static str,
    hosts: &'static str,
}

const fn provider(
    names: &'static str,
    prefix: &'static str,
    other_keys: &'static str,
    hosts: &'static str,
) -> Provider {
    Provider { names, prefix, other_keys, hosts }
}

/// Those whose key is for models alone.
#[rustfmt::skip]
const USUAL: &[Provider] = &[
    provider("anthropic", "ANTHROPIC", "ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_FOUNDRY_API_KEY CLAUDE_CODE_OAUTH_TOKEN",
        "api.anthropic.com console.anthropic.com platform.claude.com claude.ai"),
    provider("openai openai-codex", "OPENAI", "CODEX_API_KEY CODEX_ACCESS_TOKEN", "api.openai.com auth.openai.com chatgpt.com"),
    provider("google gemini", "GOOGLE", "GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY",
        "generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com \
         aiplatform.googleapis.com *-aiplatform.googleapis.com"),
    provider("azure", "AZURE_OPENAI", "AZURE_API_KEY", ""),
    provider("bedrock", "AWS_BEDROCK", "AWS_BEARER_TOKEN_BEDROCK", "bedrock-runtime.*.amazonaws.com"),
    provider("alibaba", "DASHSCOPE", "", "dashscope.aliyuncs.com dashscope-intl.aliyuncs.com"),
    provider("cerebras", "CEREBRAS", "", "api.cerebras.ai"),
    provider("cohere", "COHERE", "", "api.cohere.com"),
    provider("deepseek", "DEEPSEEK", "", "api.deepseek.com"),
    provider("fireworks-ai", "FIREWORKS", "", "api.fireworks.ai"),
    provider("github-copilot copilot", "COPILOT", "", "*.githubcopilot.com"),
    provider("groq", "GROQ", "", "api.groq.com"),
    provider("minimax", "MINIMAX", "", "api.minimax.io"),
    provider("mistral", "MISTRAL", "", "api.mistral.ai"),
    provider("moonshot moonshotai", "MOONSHOT", "KIMI_API_KEY", "api.moonshot.ai api.kimi.com"),
    provider("nous", "NOUS", "", "*.nousresearch.com"),
    provider("ollama-cloud", "OLLAMA", "", "ollama.com"),
    provider("opencode", "OPENCODE", "", "opencode.ai"),
    provider("openrouter", "OPENROUTER", "", "openrouter.ai"),
    provider("together togetherai", "TOGETHER", "", "api.together.xyz"),
    provider("xai", "XAI", "", "api.x.ai"),
    provider("zai", "ZAI", "ZHIPU_API_KEY", "api.z.ai"),
];

/// Those that a role gets only where its agent is set to use them.
#[rustfmt::skip]
const CHOSEN: &[Provider] = &[
    provider("amazon-bedrock", "AWS_BEDROCK", "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK",
        "bedrock-runtime.*.amazonaws.com bedrock.*.amazonaws.com sts.*.amazonaws.com"),
    provider("google-vertex vertex", "VERTEX", "GOOGLE_APPLICATION_CREDENTIALS",
        "oauth2.googleapis.com aiplatform.googleapis.com *-aiplatform.googleapis.com"),
    provider("ollama ollama_chat", "OLLAMA", "", "127.0.0.1:11434"),
    provider("lmstudio lm_studio", "LMSTUDIO", "", "127.0.0.1:1234"),
];

/// What the name of a setting or a variable holds if it says where a model answers.
const ENDPOINTS: &[&str] = &["apibase", "apihost", "baseurl", "endpoint", "ollamahost"];

impl Provider {
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        USUAL.iter().chain(CHOSEN).find(|it| it.names.split(' ').any(|it| it == name))
    }

    pub(crate) fn usual() -> impl Iterator<Item = &'static Self> {
        USUAL.iter()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = String> {
        let others = self.other_keys.split_whitespace().map(str::to_owned);
        others.chain([format!("{}_API_KEY", self.prefix)])
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = HostPattern> {
        let with_port =
            |host: &str| if host.contains(':') { host.into() } else { format!("{host}:443") };
        self.hosts.split_whitespace().filter_map(move |it| with_port(it).parse().ok())
    }

    /// The address to which the variable `name` sends this provider's requests, if it does.
    pub(crate) fn endpoint(&self, name: &str, value: &str) -> Option<HostPattern> {
        let is_own = name.starts_with(self.prefix) && is_endpoint(name) && !is_secret_name(name);
        // `OLLAMA_HOST` is an address to listen at, with no scheme.
        let value = value.trim_matches(['"', '\'']).replace("0.0.0.0", "127.0.0.1");
        let value = if value.contains(':') { value } else { format!("{value}:11434") };
        value.parse().ok().filter(|_| is_own && !value.contains('*'))
    }
}

pub(crate) fn is_endpoint(name: &str) -> bool {
    let letters = name.to_lowercase().replace(['_', '-'], "");
    ENDPOINTS.iter().any(|it| letters.ends_with(it))
}
