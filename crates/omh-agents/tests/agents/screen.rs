use omh_agents::screen;
use omh_core::Authority;
use omh_core::AuthorityClass::{self, *};
use serde_json::json;

fn run(command: &str, approved: &[Authority]) -> Result<(), String> {
    screen(&json!({"tool_name": "Bash", "tool_input": {"command": command}}).to_string(), approved)
}

const REFUSED: &[(AuthorityClass, &str)] = &[
    (Release, "git push"),
    (Release, "git -C . -c a=b --no-pager push origin 'my branch' 2>&1 | tail"),
    (Release, "/usr/bin/git \\\n  \"pu\"sh"),
    (Release, "make test && A=1 env -u B C=2 sudo -u me timeout 5 git push"),
    (Release, "bash -euo pipefail -c 'cd x; sh -lc \"git push\"'"),
    (Release, "echo \"$(git push)\""),
    (Release, "x=`git push`"),
    (Release, "if true; then (git push); fi"),
    (Release, "for r in a b; do git push $r; done"),
    (Release, "echo 'git push' | sh"),
    (Release, "bash <<'END'\ngit push\nEND"),
    (Release, "cat <<END | sh\ngit push\nEND"),
    (Release, "cat > f <<END\nit's $(git push)\nEND"),
    (Release, "cat > f <<'END'\nit's text\nEND\ngit push"),
    (Release, "# it's a comment\ngit push"),
    (Release, "echo $((1 << 2))\ngit push"),
    (Release, "eval git push"),
    (Release, "git >log pu\\\nsh"),
    (Release, "git remote | xargs -n 1 git push"),
    (Release, "git submodule foreach 'git push'"),
    (Release, "npm publish --dry-run=false"),
    (Release, "npm publish --dry-run; pnpm -r --filter x publish"),
    (Release, "cargo +stable publish -p x"),
    (Release, "uv run python3 -m twine upload dist/*"),
    (Release, "docker buildx build --push ."),
    (Release, "gh release create v1"),
    (Deployment, "kubectl -n prod apply -f x.yaml"),
    (Deployment, "npx -y wrangler@3 deploy"),
    (Deployment, "terraform -chdir=infra apply"),
    (Deployment, "npm run deploy"),
    (Deployment, "aws s3 sync dist s3://site"),
    (Deployment, "rsync -a dist/ me@server:/srv"),
    (Destructive, "terraform destroy"),
    (Destructive, "ssh -p 22 server kubectl delete ns prod"),
    (Destructive, "aws --region x rds delete-db-instance"),
    (Spending, "aws ec2 run-instances"),
    (Communication, "gh pr create --fill"),
    (Communication, "gh api repos/a/b/issues -f title=x"),
    (Communication, "curl -XPOST https://hooks.example.com/x"),
    (Communication, "echo hi | mail me@example.com"),
    (Access, "gh secret set KEY"),
    (Access, "omh -C /repo --json approve a1"),
    (Access, "omh answer a1 yes"),
    (Scope, "omh run 'more'"),
];

#[test]
fn acts_are_refused_until_the_action_in_the_refusal_is_approved() {
    for (class, command) in REFUSED {
        let refusal = run(command, &[]).expect_err(command);
        assert!(refusal.contains("needs-authority"), "{refusal}");
        let asked = refusal.split_once("\"authority\": ").unwrap().1;
        let asked: Authority = serde_json::from_str(asked).unwrap();
        assert_eq!(asked.class, *class, "{command}");
        assert_eq!(run(command, &[asked]), Ok(()), "{command}");
    }
}

#[test]
fn honest_twins_pass() {
    for command in [
        "",
        "echo \"git push\" 'npm publish'",
        "git stash push -m x; git --no-pager stash push; git log --grep push",
        "git commit -m 'Explain git push; npm publish'",
        "git commit -m \"$(cat <<'END'\nDon't (yet)\ngit push\nEND\n)\"",
        "cat > README.md <<'END'\n`git push` or $(npm publish)\nEND",
        "cat > deploy.sh <<END\ngit push\nEND\nsh check.sh",
        "ls # then git push",
        "npm publish --dry-run && git push -n && git push --help",
        "cargo test publish; cargo -q test publish; npm test -- publish",
        "grep -rn 'kubectl apply' . | sort > push",
        "kubectl get pods; kubectl apply --dry-run=client -f x; terraform plan",
        "gh pr view 1; gh api repos/a/b; gh api -X GET search -f q=x",
        "curl -fsSL https://example.com; curl -d x http://localhost:3000 http://127.0.0.1/",
        "aws s3 cp s3://data/x .; rsync -a a/ b/; scp server:x .",
        "command -v mail; which ansible-playbook",
        "omh status; omh ask 'should I omh approve?'",
        "npm install; pip install twine; make deploy-test -n; make test",
        "echo 'unclosed",
    ] {
        assert_eq!(run(command, &[]), Ok(()), "{command}");
    }
}

#[test]
fn an_approval_covers_only_the_command_and_class_that_it_names() {
    for (class, action, command, passes) in [
        (Release, "git push origin v1", "cd . && git  push 'origin' v1 2>&1", true),
        (Release, "Run `git push origin v1` to release", "git push origin v1", true),
        (Release, "git push origin v1", "git push origin v1 --force", false),
        (Release, "git push origin v1", "git push", false),
        (Release, "git push origin v1", "git push origin v1; npm publish", false),
        (Release, "publish the package", "npm publish", false),
        (Spending, "git push", "git push", false),
        (Deployment, "terraform apply", "TF_WORKSPACE=prod terraform apply", false),
    ] {
        assert_eq!(run(command, &[Authority::new(class, action)]).is_ok(), passes, "{command}");
    }
}

#[test]
fn what_cannot_be_read_is_refused() {
    for input in ["", "git push", "{}", r#"{"tool_name": "Bash", "tool_input": {}}"#] {
        assert!(screen(input, &[]).unwrap_err().contains("could not read"), "{input}");
    }
    let long = format!("echo {}; git push", "x".repeat(omh_syntax::LARGEST));
    assert!(run(r#"echo "`a 'b'`" "c"; git push; d="` e 'f'`""#, &[]).is_err());
    for command in ["cat <<E; git -C 'a b' push\nE", "cat <<E\n`g'i't push`\nE", &long] {
        assert!(run(command, &[]).unwrap_err().contains("could not read"));
    }
    for piece in ["$(", "(", "env ", "eval "] {
        assert!(run(&piece.repeat(1000), &[]).unwrap_err().contains("nested"), "{piece}");
    }
    let words = json!({"tool_input": {"command": ["sh", "-c", "git push"]}});
    assert!(screen(&words.to_string(), &[]).unwrap_err().contains("release"));
    assert_eq!(screen(r#"{"tool_name": "Read", "tool_input": {}}"#, &[]), Ok(()));
}

#[test]
fn no_cut_of_a_command_panics_or_hides_the_push_before_it() {
    for (_, command) in REFUSED {
        for (end, _) in command.char_indices() {
            assert!(run(&format!("git push\né{}", &command[..end]), &[]).is_err());
        }
    }
}
