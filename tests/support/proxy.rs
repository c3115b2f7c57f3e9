//! Stands between the binary and a real server, to put faults into the traffic.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

pub struct Request {
    pub method: String,
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, body: &str) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
        }
    }
}

impl Request {
    pub fn forward(&self, upstream: &str) -> Response {
        let start = ureq::http::Request::builder()
            .method(self.method.as_str())
            .uri(format!("{upstream}{}", self.path));
        let kept = self.headers.iter().filter(|(name, _)| {
            !["host", "content-length", "accept-encoding"].contains(&name.as_str())
        });
        let request = kept
            .fold(start, |request, (name, value)| request.header(name, value))
            .body(self.body.clone())
            .unwrap();
        let Ok(mut response) = super::tools::client().run(request) else {
            return Response::new(502, "");
        };
        let passed = ["content-type", "www-authenticate"].into_iter();
        let headers = passed
            .filter_map(|name| {
                Some((
                    name.to_owned(),
                    response.headers().get(name)?.to_str().ok()?.to_owned(),
                ))
            })
            .collect();
        let body = response
            .body_mut()
            .with_config()
            .limit(u64::MAX)
            .read_to_vec()
            .unwrap_or_default();
        Response {
            status: response.status().as_u16(),
            headers,
            body,
        }
    }
}

/// Listens on loopback, and returns the address. Where `answer` gives `None`, the connection is dropped.
pub fn serve(answer: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let answer = answer.clone();
            std::thread::spawn(move || {
                let Response {
                    status,
                    headers,
                    body,
                } = answer(&read(&stream)?)?;
                let headers: String = headers
                    .iter()
                    .map(|(name, value)| format!("{name}: {value}\r\n"))
                    .collect();
                let head = format!(
                    "HTTP/1.1 {status} -\r\n{headers}content-length: {}\r\nconnection: close\r\n\r\n",
                    body.len()
                );
                stream.write_all(&[head.as_bytes(), &body].concat()).ok()
            });
        }
    });
    address
}

pub fn read(stream: impl Read) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let lines: Vec<_> = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let mut start = lines.first()?.split(' ').map(str::to_owned);
    let headers: Vec<_> = lines[1..]
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        .collect();
    let mut body = vec![
        0;
        headers
            .iter()
            .find(|(name, _)| name == "content-length")
            .map_or(0, |(_, length)| length.parse().unwrap())
    ];
    reader.read_exact(&mut body).ok()?;
    Some(Request {
        method: start.next()?,
        path: start.next()?,
        headers,
        body,
    })
}
