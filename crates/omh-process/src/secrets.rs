//! Telling what looks like a secret.

use crate::Redact;
use crate::environment::Environment;
use crate::network::{is_registry_variable, urls};

/// Words of a name that mark a secret.
const WORDS: &[&str] = &[
    "auth",
    "authorization",
    "bearer",
    "cookie",
    "creds",
    "dsn",
    "jwt",
    "key",
    "keys",
    "pat",
    "pw",
    "pwd",
    "secrets",
    "webhook",
];
/// Those that do so at the end of a word too, as in `PGPASSWORD`.
const ENDINGS: &[&str] = &[
    "accesskey",
    "apikey",
    "authident",
    "connectionstring",
    "credential",
    "credentials",
    "extraheader",
    "pass",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "token",
];

/// Whether a variable or a setting of this name would hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    name != "pwd" && words.any(|word| WORDS.contains(&word) || has_secret_ending(word))
}

fn has_secret_ending(word: &str) -> bool {
    ENDINGS.iter().any(|it| word.ends_with(it)) && !["bypass", "compass"].contains(&word)
}

fn is_switch(value: &str) -> bool {
    value.len() < 2 || ["true", "false"].contains(&&*value.to_lowercase())
}

/// Whether `text` gives a secret a value, as a query, a connection string or an option does.
fn sets_secret(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let mut pairs = text.split([';', '&', '?', ' ', ',']).filter_map(|it| it.split_once('='));
    pairs.any(|(key, value)| (key == "pwd" || has_secret_ending(key)) && !is_switch(value))
}

/// Whether `text` is a long run of random characters. A hash in hexadecimal is not.
fn is_random(text: &str) -> bool {
    let share = |is: fn(&char) -> bool| text.chars().filter(is).count() * 100 / text.len();
    text.len() >= 32
        && !text.starts_with('/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+/=_-".contains(c))
        && share(char::is_ascii_uppercase) >= 20
        && share(char::is_ascii_lowercase) >= 20
        && text.contains(|c: char| c.is_ascii_digit())
}

/// Whether `text` holds a URL with a password or a token in it.
fn has_login(text: &str) -> bool {
    urls(text).any(|url| url.has_secret())
}

/// The names of the variables in `env` that look like secrets, and are not among `kept`.
pub(crate) fn withheld<'a>(
    env: &Environment,
    kept: impl Iterator<Item = &'a String> + Clone,
    redact: Option<&Redact>,
) -> Vec<String> {
    let is_kept = |name: &str| {
        kept.clone().any(|it| it.strip_suffix('*').map_or(name == it, |it| name.starts_with(it)))
    };
    let is_secret = |(name, value): &(&str, &str)| {
        // The proxy's variables are replaced, and git's settings are named in variables of their own.
        let is_address = is_registry_variable(name) || name.to_lowercase().ends_with("_proxy");
        let is_setting = name.starts_with("GIT_CONFIG_KEY_");
        let setting = name.strip_prefix("GIT_CONFIG_VALUE_");
        let name = setting.and_then(|it| env.text(&format!("GIT_CONFIG_KEY_{it}"))).unwrap_or(name);
        let holds_one = || {
            has_login(value)
                || sets_secret(value)
                || is_random(value)
                || value.contains("PRIVATE KEY-----")
                || redact.is_some_and(|redact| value.lines().any(|line| redact(line) != line))
        };
        match is_setting {
            true => has_login(value),
            false => !is_switch(value) && (is_secret_name(name) || !is_address && holds_one()),
        }
    };
    env.texts().filter(|it| !is_kept(it.0)).filter(is_secret).map(|it| it.0.to_owned()).collect()
}

/// Takes `names` out of `env`.
pub(crate) fn withhold(env: &mut Environment, names: &[String]) {
    for name in names {
        let number = ["GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_"].map(|it| name.strip_prefix(it));
        // Git refuses to start if one of these is missing.
        match number.into_iter().flatten().next() {
            Some(number) => {
                env.set(&format!("GIT_CONFIG_KEY_{number}"), "omh.withheld");
                env.set(&format!("GIT_CONFIG_VALUE_{number}"), "");
            }
            None => env.unset(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_by_name_or_value_and_settings_are_not() {
        let secrets = "GITHUB_TOKEN=abc PGPASSWORD=abc AWS_ACCESS_KEY_ID=abc MYSQL_PWD=abc \
            SSH_AUTH_SOCK=/run/agent npm_config__authToken=abc SLACK_WEBHOOK_URL=https://a/b \
            DATABASE_URL=postgres://u:p@db/x REPO=https://tokentoken@forge/x SENTRY_DSN=abc \
            GIT_CONFIG_VALUE_0=abc SSHPASS=abc JDBC=jdbc:x://h/db?password=abc \
            CONN=Server=h;Pwd=abc; VAULT=q8Zt3LmN0pXv7RbYc2KdW9sEaH5uJfGi";
        let settings = "PWD=/a PATH=/bin MAX_THINKING_TOKENS=8000 TOKENIZERS_PARALLELISM=false \
            GIT_AUTHOR_NAME=Pat XAUTHORITY=/a GOPRIVATE=a.b CACHE_BYPASS=all OPTS=-Dkey=a,token=false \
            SHA=3f786850e387550fdab836ed7e6dc881de23001b REF=feature/ABC-123-add-cursor-pagination KEYMAP=us USE_AUTH=true \
            PIP_INDEX_URL=https://u:p@mirror/simple REPO2=ssh://git@forge/x \
            GIT_CONFIG_KEY_0=http.extraheader STRIPE_KEY=abc MY_A_TOKEN=abc";
        let pairs =
            |text: &'static str| text.split_whitespace().filter_map(|it| it.split_once('='));
        let mut env = Environment::default();
        pairs(secrets).chain(pairs(settings)).for_each(|(name, value)| env.set(name, value));

        let mut expected: Vec<_> = pairs(secrets).map(|it| it.0).collect();
        expected.sort_unstable();
        assert_eq!(withheld(&env, ["STRIPE_KEY".into(), "MY_*".into()].iter(), None), expected);
    }
}
