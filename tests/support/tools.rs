//! The real programs that tests run against: finding, installing, starting and ending them.

use std::io::Write;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::time::{Duration, Instant};

fn installed() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("kubernetes")
}

pub fn find(name: &str) -> Option<PathBuf> {
    let assets = std::env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = assets
        .into_iter()
        .chain(std::env::split_paths(&path))
        .chain([installed().join("bin")]);
    folders
        .map(|folder| folder.join(name))
        .find(|program| program.is_file())
}

/// Past the test harness, which would swallow the output of a passing test.
fn shout(text: &str) {
    std::io::stderr()
        .write_all(format!("\n*** {text}\n").as_bytes())
        .unwrap();
}

/// Whether the programs are there. If not, the calling test is skipped loudly, or in CI fails.
pub fn require(programs: &[&str], how_to_get: &str) -> bool {
    let Some(missing) = programs.iter().find(|name| find(name).is_none()) else {
        return true;
    };
    assert!(
        std::env::var_os("CI").is_none(),
        "{missing} is missing: {how_to_get}"
    );
    shout(&format!(
        "SKIPPED {}: {missing} is missing; {how_to_get}",
        std::thread::current().name().unwrap_or("a test")
    ));
    false
}

pub fn have_kubernetes() -> bool {
    const SERVERS: [&str; 4] = [
        "etcd",
        "kube-apiserver",
        "kube-controller-manager",
        "openssl",
    ];
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let installer = ["micromamba", "mamba", "conda"].into_iter().find_map(find);
        if let Some(installer) =
            installer.filter(|_| SERVERS.iter().any(|name| find(name).is_none()))
        {
            shout(&format!(
                "installing etcd and Kubernetes into {}",
                installed().display()
            ));
            let packages = ["etcd", "kubernetes-server=1.34", "openssl"];
            let mut create = Command::new(installer);
            create
                .args([
                    "create",
                    "-q",
                    "-y",
                    "--override-channels",
                    "-c",
                    "conda-forge",
                    "-p",
                ])
                .arg(installed())
                .args(packages);
            drop(create.stdout(Stdio::null()).status());
        }
    });
    require(
        &SERVERS,
        "install micromamba, or put etcd and the Kubernetes servers on PATH or in KUBEBUILDER_ASSETS",
    )
}

/// Runs a helper program to its end. `args` hold no blanks.
pub fn call(program: &str, folder: &str, args: &str) {
    let output = Command::new(find(program).unwrap())
        .current_dir(folder)
        .args(args.split_whitespace())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{program} {args}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

/// A shell that does something when this is dropped or when the test process ends, however that happens.
pub struct Guard(Child);

impl Guard {
    fn new(script: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", script, "sh"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Self(configure(&mut shell).spawn().unwrap())
    }

    /// Starts a server in `folder`, with its output in `server.log` there. It is killed by its process id.
    pub fn serve(program: &Path, folder: &str, args: &str) -> Self {
        let script =
            r#""$@" </dev/null >>server.log 2>&1 & server=$!; read _; kill -9 $server; wait"#;
        Self::new(script, |shell| {
            shell
                .current_dir(folder)
                .env("KUBECONFIG", "kubeconfig")
                .arg(program)
                .args(args.split_whitespace())
        })
    }

    /// For a folder that a static holds, and that is therefore never dropped.
    pub fn removing(folder: &str) -> Self {
        Self::new(r#"read _; sleep 1; rm -rf "$1""#, |shell| shell.arg(folder))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        drop(self.0.wait());
    }
}

/// Polls for something that a server does in its own time. The limit only ends a test that would hang.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(180),
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(40));
    }
}

/// A client for servers that the tests started on loopback, with certificates that they made up.
pub fn client() -> ureq::Agent {
    #[allow(deprecated, reason = "ring is the provider that kube uses")]
    let provider = rustls::crypto::ring::default_provider().into();
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .disable_verification(true)
        .build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .http_status_as_error(false)
        .proxy(None)
        .build()
        .into()
}
