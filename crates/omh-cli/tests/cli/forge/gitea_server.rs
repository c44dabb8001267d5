//! A real Gitea on loopback, with the repository pat/shop.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Server, request};
use crate::world::{World, wait_until};

pub struct Gitea {
    server: Server,
    pub tokens: BTreeMap<&'static str, String>,
    _home: World,
}

impl Gitea {
    /// It has the users pat, bot and sam, of whom sam has no write access, and `world`'s commits.
    pub fn start(world: &World) -> Self {
        let mut home = World::bare();
        home.install("gitea bash");
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (site, dir) = (format!("http://127.0.0.1:{port}"), home.root.join("gitea"));
        home.write(
            "../gitea/custom/conf/app.ini",
            &format!(
                "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
                 [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {site}/
                 DISABLE_SSH = true\nOFFLINE_MODE = true
                 [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000
                 [security]\nINSTALL_LOCK = true
                 [api]\nMAX_RESPONSE_ITEMS = 2
                 [cron.update_checker]\nENABLED = false
                 [log]\nLEVEL = Error\n"
            ),
        );
        home.set("GITEA_WORK_DIR", dir.to_str());
        home.sh("gitea migrate");
        let token = |name: &'static str| {
            let said = home.sh(&format!(
                "gitea admin user create --username {name} --email {name}@example.com \
                 --random-password --must-change-password=false --access-token | grep -oE '[0-9a-f]{{40}}'"
            ));
            (name, said)
        };
        let tokens = ["pat", "bot", "sam"].map(token).into();
        let child = home.command("gitea").arg("web").stdout(Stdio::null()).spawn().unwrap();
        let gitea = Self { server: Server { child, site }, tokens, _home: home };
        let version = format!("{}/api/v1/version", gitea.server.site);
        wait_until("Gitea", || request("GET", &version, "", &Value::Null).is_some());
        gitea.call("pat", "POST", "user/repos", json!({"name": "shop", "default_branch": "main"}));
        gitea.pat("PUT", "collaborators/bot", json!({"permission": "write"}));
        gitea.pat("POST", "labels", json!({"name": "omh", "color": "#000000"}));
        world.sh(&format!("git push -q {} main", gitea.url("pat", Some("pat"))));
        let is_empty = || gitea.call("pat", "GET", "repos/pat/shop", Value::Null)["empty"] == true;
        wait_until("the push to be seen", || !is_empty());
        gitea
    }

    /// The address from which `user` clones the repository of `owner`.
    pub fn url(&self, owner: &str, user: Option<&str>) -> String {
        let login = user.map(|it| format!("{it}:{}@", self.tokens[it])).unwrap_or_default();
        format!("{}/{owner}/shop.git", self.server.site.replace("//", &format!("//{login}")))
    }

    #[track_caller]
    pub fn call(&self, user: &str, method: &str, path: &str, body: Value) -> Value {
        let url = format!("{}/api/v1/{path}", self.server.site);
        let (status, reply) = request(method, &url, &self.tokens[user], &body).unwrap();
        assert!(status < 300, "{method} {path}: {status} {reply}");
        reply
    }

    /// A request of pat's about the repository.
    #[track_caller]
    pub fn pat(&self, method: &str, path: &str, body: Value) -> Value {
        self.call("pat", method, &format!("repos/pat/shop/{path}"), body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.pat("GET", path, Value::Null)
    }

    /// Every pull request, oldest first.
    pub fn pulls(&self) -> Vec<Value> {
        let pages = (1..).map(|page| self.get(&format!("pulls?state=all&sort=oldest&page={page}")));
        pages
            .map(|it| it.as_array().unwrap().clone())
            .take_while(|it| !it.is_empty())
            .flatten()
            .collect()
    }
}
