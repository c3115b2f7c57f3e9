//! Tests against a real registry on loopback, with images that skopeo has pushed and converted.

#[path = "../support/mod.rs"]
mod support;

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use support::images::{digest, layout, tar};
use support::proxy::{self, Request, Response};
use support::tools::{self, Guard, eventually};
use support::{Ran, Scratch, command, files_of, finish, run};

const LOGIN: &str = "tester:open-sesame";
const HTPASSWD: &str = "tester:$2b$04$seA/JoZOMfvQ6//HuadTwu4i3J1fxIBEHOgRmTDHFx2B2Dgtok8.i\n";

struct Registry {
    address: String,
    _server: Guard,
    scratch: Scratch,
}

impl Registry {
    /// Starts it, and pushes `bundles/vault` as `vault:v1`. A private one has TLS and a login.
    fn start(private: bool) -> Option<Self> {
        let program = ["docker-registry", "registry"]
            .into_iter()
            .find(|name| tools::find(name).is_some())
            .unwrap_or("docker-registry");
        if !tools::require(
            &[program, "skopeo", "openssl"],
            "install Debian's docker-registry, skopeo and openssl",
        ) {
            return None;
        }
        let (scratch, address) = (Scratch::new(), format!("127.0.0.1:{}", tools::free_port()));
        let mut config = json!({"version": "0.1", "storage": {"filesystem": {"rootdirectory": scratch.path("store")}}, "http": {"addr": address}});
        if private {
            let certificate = "req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=test \
                -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
            tools::call("openssl", &scratch.path(""), certificate);
            config["http"]["tls"] = json!({"certificate": "tls.crt", "key": "tls.key"});
            config["auth"] =
                json!({"htpasswd": {"realm": "test", "path": scratch.write("htpasswd", HTPASSWD)}});
        }
        scratch.write("config.yaml", config.to_string());
        let server = Guard::serve(
            &tools::find(program)?,
            &scratch.path(""),
            "serve config.yaml",
        );
        eventually("the registry listens", || {
            std::net::TcpStream::connect(&address).is_ok()
        });
        let files = files_of("bundles/vault");
        layout(&scratch, "layout", &[tar(&files[..3]), tar(&files[3..])]);
        let registry = Self {
            address,
            _server: server,
            scratch,
        };
        registry.copy(
            &format!("--all --dest-creds {LOGIN}"),
            &registry.image(":v1"),
        );
        Some(registry)
    }

    fn copy(&self, options: &str, destination: &str) {
        let arguments = format!(
            "--insecure-policy copy --dest-tls-verify=false {options} oci:layout:v1 {destination}"
        );
        tools::call("skopeo", &self.scratch.path(""), &arguments);
    }

    fn image(&self, version: &str) -> String {
        format!("docker://{}/vault{version}", self.address)
    }

    /// Pulls through a proxy, which gets each request and a way to have the real registry answer it.
    fn pull_through(
        &self,
        meddle: impl Fn(&Request, &dyn Fn() -> Response) -> Option<Response> + Send + Sync + 'static,
    ) -> Ran {
        let upstream = format!("http://{}", self.address);
        let address = proxy::serve(move |request| meddle(request, &|| request.forward(&upstream)));
        run(&format!(
            "fingerprint --plain-http docker://{address}/vault:v1"
        ))
    }
}

fn expected() -> String {
    run("fingerprint bundles/vault").ok()
}

#[test]
fn every_form_that_skopeo_writes_has_the_directorys_fingerprint() {
    let Some(registry) = Registry::start(false) else {
        return;
    };
    registry.copy(
        "--format v2s2 --digestfile digest",
        &registry.image(":docker"),
    );
    registry.copy("", "docker-archive:docker.tar:example.com/vault:v1");
    registry.copy("", "oci-archive:oci.tar");
    registry.copy("--dest-compress --dest-compress-format zstd", "oci:zstd:v1");
    registry.copy(
        "--dest-compress --dest-compress-format zstd:chunked",
        "oci:chunked:v1",
    );
    let pinned = std::fs::read_to_string(registry.scratch.path("digest")).unwrap();
    let images =
        [":v1", ":docker", &format!("@{}", pinned.trim())].map(|version| registry.image(version));
    for source in images
        .into_iter()
        .chain(["docker.tar", "oci.tar", "zstd", "chunked"].map(|name| registry.scratch.path(name)))
    {
        assert_eq!(
            run(&format!("fingerprint --plain-http {source}")).ok(),
            expected(),
            "{source}"
        );
    }
    run(&format!("plan --plain-http {}", registry.image(":absent"))).refuses(&["404"]);
    run(&format!("plan {}", registry.image(":v1"))).refuses(&["--plain-http"]);

    let mut saved = std::fs::read(registry.scratch.path("docker.tar")).unwrap();
    let at = saved
        .windows(9)
        .position(|window| window == b"change-me")
        .or(saved.windows(6).position(|window| window == b"Backup"))
        .unwrap();
    saved[at] ^= 1;
    run(&format!(
        "plan {}",
        registry.scratch.write("edited.tar", saved)
    ))
    .refuses(&["its digest is"]);
}

#[test]
fn a_login_comes_from_dockers_or_podmans_files_or_their_helper() {
    let Some(registry) = Registry::start(true) else {
        return;
    };
    let (scratch, host) = (&registry.scratch, &registry.address);
    let helper = scratch.write(
        "bin/docker-credential-test",
        "#!/bin/sh\nread host\necho '{\"Username\":\"tester\",\"Secret\":\"open-sesame\"}'\n",
    );
    std::fs::set_permissions(helper, PermissionsExt::from_mode(0o755)).unwrap();
    let pull = |variable: &str, file: &str, config: serde_json::Value| {
        let home = Scratch::new();
        home.write(file, config.to_string());
        let mut command = command([
            "fingerprint",
            "--ca-file",
            &scratch.path("tls.crt"),
            &registry.image(":v1"),
        ]);
        finish(
            command
                .env(variable, home.path(""))
                .env("PATH", scratch.path("bin")),
        )
        .never_says("sesame")
    };
    let stored = |login: &str| json!({"auths": {host: {"auth": BASE64_STANDARD.encode(login)}}});
    assert_eq!(
        pull("HOME", ".docker/config.json", stored(LOGIN)).ok(),
        expected()
    );
    assert_eq!(
        pull("XDG_RUNTIME_DIR", "containers/auth.json", stored(LOGIN)).ok(),
        expected()
    );
    assert_eq!(
        pull(
            "DOCKER_CONFIG",
            "config.json",
            json!({"credHelpers": {host: "test"}})
        )
        .ok(),
        expected()
    );
    pull(
        "DOCKER_CONFIG",
        "config.json",
        stored("tester:close-sesame"),
    )
    .refuses(&["refused access", "stored login was used"]);
    pull(
        "DOCKER_CONFIG",
        "config.json",
        json!({"credsStore": "absent"}),
    )
    .refuses(&["helper that cannot be run", "docker login"]);
    run(&format!("plan {}", registry.image(":v1"))).refuses(&["--ca-file"]);
}

#[test]
fn a_bearer_challenge_is_answered() {
    let Some(registry) = Registry::start(false) else {
        return;
    };
    let ran = registry.pull_through(|request, real| {
        let header = |name: &str| {
            request
                .headers
                .iter()
                .find(|header| header.0 == name)
                .map_or("", |header| &header.1)
        };
        let challenge = format!(
            r#"Bearer realm="http://{}/token",service="test""#,
            header("host")
        );
        Some(match header("authorization") {
            "Bearer granted" => real(),
            _ if request
                .path
                .starts_with("/token?service=test&scope=repository") =>
            {
                Response::new(200, r#"{"token":"granted"}"#)
            }
            _ => Response {
                headers: vec![("www-authenticate".into(), challenge)],
                ..Response::new(401, "")
            },
        })
    });
    assert_eq!(ran.ok(), expected());
}

#[test]
fn passing_faults_are_retried_and_lasting_ones_reported() {
    let Some(registry) = Registry::start(false) else {
        return;
    };
    let count = AtomicUsize::new(0);
    let flaky = registry.pull_through(move |_, real| match count.fetch_add(1, Ordering::SeqCst) {
        0 => Some(Response {
            headers: vec![("retry-after".into(), "1".into())],
            ..Response::new(429, "")
        }),
        2 => Some(Response::new(503, "")),
        4 => None,
        _ => Some(real()),
    });
    assert_eq!(flaky.ok(), expected());
    registry
        .pull_through(|_, _| Some(Response::new(429, "")))
        .refuses(&["429", "4 times"]);
    registry
        .pull_through(|_, _| Some(Response::new(200, &" ".repeat(5 << 20))))
        .refuses(&["limit of 4 MiB"]);
    let cut = registry.pull_through(|request, real| {
        let mut response = real();
        response.body.truncate(if request.path.contains("/blobs/") {
            100
        } else {
            usize::MAX
        });
        Some(response)
    });
    cut.refuses(&["cut short or corrupt"]);

    let upstream = format!("http://{}", registry.address);
    let swapped = proxy::serve(move |request| {
        Some(
            Request {
                path: "/v2/vault/manifests/v1".into(),
                method: "GET".into(),
                headers: request.headers.clone(),
                body: vec![],
            }
            .forward(&upstream),
        )
    });
    run(&format!(
        "plan --plain-http docker://{swapped}/vault@{}",
        digest(b"another")
    ))
    .refuses(&["its digest is"]);
}

#[test]
fn a_registry_that_stalls_is_given_up() {
    let Some(registry) = Registry::start(false) else {
        return;
    };
    registry
        .pull_through(|_, _| {
            loop {
                std::thread::park()
            }
        })
        .refuses(&["stalled"]);
}
