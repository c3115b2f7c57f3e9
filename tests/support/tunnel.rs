//! A forward proxy on loopback that speaks CONNECT and SOCKS5.
//!
//! It takes every host name for 127.0.0.1, so a name such as `cluster.test` works only through it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};

/// The part of the password that no output may hold.
pub const SECRET: &str = "swordfish";
const SOCKS_VERSION: u8 = 5;

pub struct Tunnel {
    pub address: String,
    hosts: Arc<Mutex<Vec<String>>>,
}

impl Tunnel {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let hosts = Arc::new(Mutex::new(Vec::new()));
        let recorded = hosts.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let recorded = recorded.clone();
                std::thread::spawn(move || relay(client, &recorded));
            }
        });
        Self { address, hosts }
    }

    /// Its URL, with the login that CONNECT needs.
    pub fn url(&self) -> String {
        format!("http://me:{SECRET}%40sea@{}", self.address)
    }

    /// The hosts that were asked for since the last call, sorted and each once.
    pub fn take_hosts(&self) -> Vec<String> {
        let mut hosts = std::mem::take(&mut *self.hosts.lock().unwrap());
        hosts.sort();
        hosts.dedup();
        hosts
    }
}

struct Target {
    host: String,
    port: u16,
}

fn relay(mut client: TcpStream, hosts: &Mutex<Vec<String>>) -> io::Result<()> {
    let mut first = [0];
    client.peek(&mut first)?;
    let target = if first == [SOCKS_VERSION] {
        accept_socks(&mut client)?
    } else {
        accept_connect(&mut client)?
    };
    hosts.lock().unwrap().push(target.host);
    let server = TcpStream::connect(("127.0.0.1", target.port))?;
    let from_client = client.try_clone()?;
    let to_server = server.try_clone()?;
    std::thread::spawn(move || pump(from_client, to_server));
    pump(server, client)
}

fn pump(mut from: TcpStream, mut to: TcpStream) -> io::Result<()> {
    let copied = io::copy(&mut from, &mut to);
    to.shutdown(Shutdown::Write)?;
    copied.map(drop)
}

fn accept_connect(client: &mut TcpStream) -> io::Result<Target> {
    let lines = BufReader::new(&*client).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let login = format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("me:{SECRET}@sea"))
    );
    if !head.iter().any(|line| line.ends_with(&login)) {
        client.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")?;
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let address = head[0].split(' ').nth(1).unwrap();
    let (host, port) = address.rsplit_once(':').unwrap();
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    Ok(Target {
        host: host.to_owned(),
        port: port.parse().unwrap(),
    })
}

/// Needs no login, and takes only a host name.
fn accept_socks(client: &mut TcpStream) -> io::Result<Target> {
    let greeting = read_bytes(client, 2)?;
    let _methods = read_bytes(client, greeting[1])?;
    client.write_all(&[SOCKS_VERSION, 0])?;
    let request = read_bytes(client, 5)?;
    assert_eq!(request[3], 3, "the client has resolved the name itself");
    let host = read_bytes(client, request[4])?;
    let port = read_bytes(client, 2)?;
    client.write_all(&[SOCKS_VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    Ok(Target {
        host: String::from_utf8(host).unwrap(),
        port: u16::from_be_bytes([port[0], port[1]]),
    })
}

fn read_bytes(client: &mut TcpStream, count: u8) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count.into()];
    client.read_exact(&mut bytes)?;
    Ok(bytes)
}
