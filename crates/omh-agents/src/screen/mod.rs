//! The pre-tool hook: refuses shell commands that need an approval which nobody gave.

mod rules;

use omh_core::text::shorten;
use omh_core::{Authority, AuthorityClass};
use omh_syntax::shell::{MAX_DEPTH, Script};
use serde_json::{Value, json};

use rules::{after, classify, fits, may_need_approval};

/// The longest command that is read, in bytes.
const MAX_COMMAND: usize = 4 * 1024 * 1024;
const TOO_DEEP: &str = "omh refused a command nested over 32 deep. Write it more simply.";

const KEYWORDS: &str = "if|then|elif|else|while|until|do|!|{";
const SHELLS: &str = "sh|bash|zsh|dash|ksh|ash|fish";

/// Programs that run another: their name and subcommands, their options that take a value, and how
/// many words come before the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("env", "-u|--unset|-C|--chdir", 0),
    ("sudo|doas", "-u|--user|-g|--group|-D|--chdir|-p", 0),
    ("command|builtin|nohup|setsid|time|corepack|xvfb-run", "", 0),
    ("exec", "-a", 0),
    ("nice|ionice|stdbuf|watch", "-n|-c|-i|-o|-e", 0),
    ("timeout|flock", "-s|--signal|-k|--kill-after|-w", 1),
    ("xargs", "-I|-n|-P|-L|-d|-a", 0),
    ("npx|bunx|uvx|pnpx", "-p|--package|--from|--with", 0),
    ("npm|pnpm|yarn|bun|bundle exec|dlx|x", "-p|--package", 0),
    ("uv|poetry|pdm|pipenv|pipx|hatch run", "--with|--python|-p", 0),
];

/// Decides on one tool call. `hook_input` is the JSON that an agent gives its pre-tool
/// hook. A command that pushes, publishes, deploys, destroys or sends passes only if an approved
/// action of its class names it, word for word.
///
/// # Errors
///
/// The text to show the agent, when the call is refused or cannot be read.
///
/// ```
/// use omh_agents::screen;
/// use omh_core::{Authority, AuthorityClass};
///
/// let input = r#"{"tool_name": "Bash", "tool_input": {"command": "git push origin v1"}}"#;
/// assert!(screen(input, &[]).is_err());
/// let approved = Authority::new(AuthorityClass::Release, "git push origin v1");
/// assert!(screen(input, &[approved]).is_ok());
/// ```
pub fn screen(hook_input: &str, approved: &[Authority]) -> Result<(), String> {
    let Some(script) = script_of(hook_input)? else { return Ok(()) };
    if script.len() > MAX_COMMAND {
        return Err("omh refused a command of over 4 MiB. Write long text to a file.".into());
    }
    let acts = acts_in(&script, 0)?;
    let allowed = approved.iter().flat_map(|approval| {
        let named = acts_in(&approval.action, 0).unwrap_or_default();
        named.into_iter().filter(|act| act.class == approval.class)
    });
    let allowed: Vec<_> = allowed.collect();
    acts.iter().find(|act| !allowed.contains(act)).map_or(Ok(()), |act| Err(act.refusal()))
}

fn script_of(hook_input: &str) -> Result<Option<String>, String> {
    let unreadable = |why: String| format!("omh refused a tool call that it could not read: {why}");
    let input: Value = serde_json::from_str(hook_input).map_err(|it| unreadable(it.to_string()))?;
    match (&input["tool_input"]["command"], input["tool_name"].as_str()) {
        // Codex passes a patch as a command.
        (_, Some("apply_patch")) => Ok(None),
        (Value::String(script), _) => Ok(Some(script.clone())),
        (Value::Array(words), _) => Ok(Some(quote(words.iter().filter_map(Value::as_str)))),
        (Value::Null, Some(tool)) if tool != "Bash" => Ok(None),
        _ => Err(unreadable("it has no `tool_input.command`".into())),
    }
}

/// One command that needs approval.
#[derive(PartialEq)]
struct Act {
    class: AuthorityClass,
    /// The variables set for it, which may choose its target, and then the command itself.
    words: Vec<String>,
}

impl Act {
    fn refusal(&self) -> String {
        let action = shorten(&quote(self.words.iter().map(String::as_str)), 4000);
        let authority = json!({"class": self.class, "action": action});
        format!(
            "omh refused `{action}`: it needs a person's approval ({}). Do not try another way to \
             the same end. If the task needs it, finish what you can and reply with \"status\": \
             \"needs-authority\" and \"authority\": {authority}",
            self.class
        )
    }
}

fn quote<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let quoted = words.map(|word| {
        let plain = word.chars().all(|c| c.is_alphanumeric() || "-_=+./:@,%".contains(c));
        shlex::try_quote(word).ok().filter(|_| !plain || word.is_empty()).unwrap_or(word.into())
    });
    quoted.collect::<Vec<_>>().join(" ")
}

fn acts_in(text: &str, depth: usize) -> Result<Vec<Act>, String> {
    let (script, mut acts) = (Script::read(text), Vec::new());
    if script.is_too_deep {
        return Err(TOO_DEEP.into());
    } else if script.is_partial && may_need_approval(text) {
        return Err("omh refused a command that it could not read. Write it more simply.".into());
    }
    for pipeline in script.commands.chunk_by(|_, it| it.follows_pipe) {
        let mut echo = None;
        for (at, command) in pipeline.iter().enumerate() {
            // The first reader and the last are enough for `sh <<END` and `cat <<END | sh`.
            let readers = &pipeline[if at + 1 == pipeline.len() { 0 } else { at }..=at];
            let fed: Vec<_> = readers.iter().flat_map(|it| it.input.clone()).chain(echo).collect();
            acts.extend(acts_of(&command.words, &fed.join("\n"), depth)?);
            let printer = command.words.split_first().filter(|it| fits("echo|printf", it.0));
            echo = printer.map(|it| operands(it.1, "").join(" ").replace("\\n", "\n"));
        }
    }
    Ok(acts)
}

fn acts_of(words: &[String], input: &str, depth: usize) -> Result<Vec<Act>, String> {
    if depth > MAX_DEPTH {
        return Err(TOO_DEEP.into());
    }
    let words = &words[words.iter().take_while(|it| fits(KEYWORDS, it)).count()..];
    let (variables, words) = words.split_at(words.iter().take_while(|it| is_variable(it)).count());
    let Some((path, args)) = words.split_first() else { return Ok(Vec::new()) };
    let program = path.rsplit('/').next().unwrap_or(path);
    let program = program.split('@').next().unwrap_or(program);

    let mut acts = if let Some(class) = classify(program, args) {
        vec![Act { class, words: words.to_vec() }]
    } else if let Some(script) = script_run_by(program, args, input) {
        acts_in(&script, depth + 1)?
    } else {
        command_run_by(program, args).map_or(Ok(Vec::new()), |it| acts_of(it, input, depth + 1))?
    };
    for act in &mut acts {
        act.words.splice(..0, variables.iter().cloned());
    }
    Ok(acts)
}

fn is_variable(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// The shell text that `program` would run.
fn script_run_by(program: &str, args: &[String], input: &str) -> Option<String> {
    let from = |found: Option<usize>| found.map(|index| &args[index + 1..]);
    match program {
        "eval" => Some(args.join(" ")),
        "env" => from(args.iter().position(|it| it == "-S")).map(|rest| rest.join(" ")),
        "git" => after(args, &["submodule", "foreach"]).map(|it| operands(it, "").join(" ")),
        "ssh" => {
            let remote = operands(args, "-i|-p|-o|-l|-F|-J").get(1..)?;
            Some(format!("{}\n{input}", remote.join(" ")))
        }
        _ if program == "su" || fits(SHELLS, program) => {
            let is_c =
                |it: &String| it.starts_with('-') && !it.starts_with("--") && it.contains('c');
            match from(args.iter().position(is_c)) {
                Some(rest) => operands(rest, "-o").first().cloned(),
                None => operands(args, "-o").is_empty().then(|| input.to_owned()),
            }
        }
        _ => None,
    }
}

/// The command that `program` would run.
fn command_run_by<'a>(program: &str, args: &'a [String]) -> Option<&'a [String]> {
    let past = |option| args.iter().position(|it| fits(option, it)).map(|at| &args[at + 1..]);
    match program {
        "command" if past("-v|-V").is_some() => None,
        "find" => past("-exec|-execdir"),
        _ if program.starts_with("python") => past("-m"),
        _ => WRAPPERS.iter().find_map(|(name, valued, skipped)| {
            let name: Vec<_> = name.split(' ').collect();
            let rest = fits(name[0], program).then(|| after(args, &name[1..]))??;
            operands(rest, valued).get(*skipped..)
        }),
    }
}

/// `args` without its leading options, of which the `valued` take the next word too.
fn operands<'a>(mut args: &'a [String], valued: &str) -> &'a [String] {
    while let Some(option) = args.first().filter(|it| it.starts_with('-')) {
        args = args.get(1 + usize::from(fits(valued, option))..).unwrap_or_default();
    }
    args
}
