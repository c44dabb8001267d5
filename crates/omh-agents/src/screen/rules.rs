//! Which commands need a person's approval, and of what class.

use std::collections::HashSet;

use omh_core::AuthorityClass::{
    self, Access, Communication, Deployment, Destructive, Release, Scope, Spending,
};

/// Programs, then their subcommands in order; `|` separates choices and `*` is a wildcard. The
/// first rule that fits decides.
const RULES: &[(AuthorityClass, &str)] = &[
    (Access, "omh approve|deny|answer"),
    (Access, "omh plugin install|remove"),
    (Scope, "omh run"),
    (Release, "git push|send-pack|http-push"),
    (Release, "git lfs|subtree push"),
    (Release, "git svn dcommit"),
    (Release, "hg|gem|nuget|helm|docker|podman|buildah|oras|twine push|upload"),
    (Release, "jj git push"),
    (Release, "docker|podman image|manifest|compose push"),
    (Release, "npm|pnpm|yarn|bun|lerna|changeset publish|unpublish|deprecate"),
    (Release, "npm|pnpm dist-tag add|rm"),
    (Release, "npm|pnpm|yarn|bun run publish|release"),
    (Release, "yarn npm publish"),
    (Release, "cargo|gem publish|yank"),
    (Release, "uv|poetry|pdm|hatch|flit|maturin|deno|jsr|vsce|ovsx|gradle|gradlew publish"),
    (Release, "dart|flutter pub publish"),
    (Release, "dotnet nuget push"),
    (Release, "mvn|mvnw deploy"),
    (Release, "mix hex.publish"),
    (Release, "semantic-release|release-it"),
    (Release, "gh|glab release create|upload|edit"),
    (Release, "gh|glab pr|mr merge"),
    (Release, "make|just publish"),
    (Destructive, "gh|glab repo|release|issue delete|archive"),
    (Destructive, "terraform|tofu|terragrunt|pulumi|cdk destroy"),
    (Destructive, "kubectl|oc delete|drain"),
    (Destructive, "helm uninstall|delete"),
    (Destructive, "aws s3 rm|rb"),
    (Destructive, "aws * delete-*|terminate-*"),
    (Destructive, "gsutil rm|rb"),
    (Destructive, "gcloud|az * delete"),
    (Destructive, "gcloud|az * * delete"),
    (Destructive, "fly|flyctl apps|volumes destroy"),
    (Destructive, "heroku apps:destroy|pg:reset"),
    (Access, "gh|glab secret|ssh-key set|add|delete"),
    (Access, "gh|glab repo edit"),
    (Access, "aws iam create-*|attach-*|detach-*|put-*|update-*|add-*|remove-*"),
    (Access, "gcloud * add-iam-policy-binding|remove-iam-policy-binding|set-iam-policy"),
    (Access, "az role assignment create"),
    (Access, "npm owner|access add|rm|grant|revoke|set"),
    (Spending, "aws * run-instances|purchase-*|register-domain"),
    (Spending, "gcloud compute instances create"),
    (Spending, "az vm create"),
    (Deployment, "terraform|tofu|terragrunt apply"),
    (Deployment, "pulumi up|update"),
    (Deployment, "kubectl|oc apply|create|replace|patch|scale|set|edit"),
    (Deployment, "kubectl|oc rollout restart|undo"),
    (Deployment, "helm install|upgrade|rollback"),
    (Deployment, "fly|flyctl|vercel|netlify|firebase|wrangler|serverless|sls|cdk|sam|kamal deploy"),
    (Deployment, "wrangler|gcloud|aws|az|cap|docker * deploy"),
    (Deployment, "railway up"),
    (Deployment, "aws * update-*|create-*"),
    (Deployment, "npm|pnpm|yarn|bun run deploy|deploy:*"),
    (Deployment, "make|just|yarn deploy"),
    (Deployment, "gh workflow run"),
    (Deployment, "ansible-playbook"),
    (Communication, "gh|glab pr|mr|issue|gist|repo create|comment|note|review|close|reopen|edit"),
    (Communication, "git send-email"),
    (Communication, "aws ses|sesv2|sns send-*|publish"),
    (Communication, "mail|mailx|sendmail|mutt|msmtp|swaks"),
];

/// The programs that [`classify`] knows by more than their subcommands.
const BY_OPTIONS: &str = "curl|wget|gh|scp|rsync|aws|docker|vercel";
/// Options that take no value, so that the word after them is a subcommand.
const SWITCHES: &str = "--no-*|-q|--quiet|-v|--verbose|-s|--silent|-y|--yes|-r|--recursive|-P|\
                        --bare|--offline|--locked|--frozen|--json|--";
const REHEARSALS: &str = "--help|--version|--dry-run|--dryrun|--dry-run=true|--dry-run=client|\
                          --dry-run=server|--syntax-check";
const SENDS_DATA: &str = "-d*|--data*|--json|-F*|--form*|-T|--upload-file|--post-*|--body-*";
const WRITES: &str = "POST|PUT|PATCH|DELETE";

/// The class of approval that running `program` with `args` needs, if any.
pub(super) fn classify(program: &str, args: &[String]) -> Option<AuthorityClass> {
    let has = |pattern| args.iter().any(|arg| fits(pattern, arg));
    let short_rehearsal = fits("git|make|cargo", program) && has("-n");
    if has(REHEARSALS) || short_rehearsal {
        return None;
    }
    let sends = || has(SENDS_DATA) || method(args).is_some_and(|it| fits(WRITES, &it));
    match program {
        "curl" | "wget" if sends() && args.iter().any(|it| is_remote_url(it)) => {
            Some(Communication)
        }
        "gh" if follows(args, &["api"]) => {
            let implied = has("-f|-F|--field|--raw-field|--input");
            method(args).map_or(implied, |it| fits(WRITES, &it)).then_some(Communication)
        }
        "scp" | "rsync" if args.last().is_some_and(|it| is_remote_path(it)) => Some(Deployment),
        "aws" if follows(args, &["s3", "cp|mv|sync"]) => {
            let target = args.iter().skip_while(|it| !fits("cp|mv|sync", it));
            let mut target = target.filter(|it| !it.starts_with('-')).skip(2);
            target.any(|it| it.starts_with("s3://")).then_some(Deployment)
        }
        "docker" if has("--push") => Some(Release),
        "vercel" if has("--prod") && !has("build") => Some(Deployment),
        _ => RULES.iter().find_map(|(class, rule)| {
            let rule: Vec<_> = rule.split(' ').collect();
            (fits(rule[0], program) && follows(args, &rule[1..])).then_some(*class)
        }),
    }
}

/// Whether `text` has the words of any command that [`classify`] names, in any order or quotes.
pub(super) fn may_need_approval(text: &str) -> bool {
    let readings = [text.replace("\\\n", ""), text.replace("\\n", " ")];
    let bare = readings.join(" ").replace(['\'', '"', '\\', '$'], "");
    let words: HashSet<_> =
        bare.split(|c: char| !c.is_alphanumeric() && !"-_.:".contains(c)).collect();
    let mut rules = RULES.iter().map(|it| it.1).chain([BY_OPTIONS]);
    rules.any(|rule| rule.split(' ').all(|part| words.iter().any(|word| fits(part, word))))
}

/// Whether `word` is one of the `|`-separated choices, each of which may end in `*`.
pub(super) fn fits(pattern: &str, word: &str) -> bool {
    pattern.split('|').any(|choice| match choice.strip_suffix('*') {
        Some(prefix) => word.starts_with(prefix),
        None => word == choice,
    })
}

fn follows(args: &[String], subcommands: &[&str]) -> bool {
    after(args, subcommands).is_some()
}

/// The words after `subcommands`, if those come first, options and their values aside.
pub(super) fn after<'a>(args: &'a [String], subcommands: &[&str]) -> Option<&'a [String]> {
    let Some((wanted, further)) = subcommands.split_first() else { return Some(args) };
    let mut may_be_value = false;
    for (index, arg) in args.iter().enumerate() {
        if arg.starts_with(['-', '+']) {
            may_be_value = arg.starts_with('-') && !arg.contains('=') && !fits(SWITCHES, arg);
            continue;
        }
        if fits(wanted, arg) && !(may_be_value && *wanted == "*") {
            return after(&args[index + 1..], further);
        }
        if !std::mem::take(&mut may_be_value) {
            break;
        }
    }
    None
}

/// The HTTP method that `args` name.
fn method(args: &[String]) -> Option<String> {
    args.iter().enumerate().find_map(|(index, arg)| {
        let value =
            ["-X", "-sX", "--request", "--method"].iter().find_map(|it| arg.strip_prefix(it));
        let value = value?.trim_start_matches('=');
        Some(if value.is_empty() { args.get(index + 1)? } else { value }.to_uppercase())
    })
}

fn is_remote_url(word: &str) -> bool {
    let Some(rest) = word.strip_prefix("https://").or(word.strip_prefix("http://")) else {
        return false;
    };
    let host = rest.split(['/', ':', '?']).next().unwrap_or(rest);
    let local = host.parse::<std::net::Ipv4Addr>().is_ok_and(|it| it.is_loopback());
    // A name with no dot is this machine or a container beside it.
    !local && host.contains('.') && host != "0.0.0.0" && !host.ends_with(".localhost")
}

fn is_remote_path(word: &str) -> bool {
    word.split_once(':').is_some_and(|(host, _)| !host.is_empty() && !host.contains('/'))
}
