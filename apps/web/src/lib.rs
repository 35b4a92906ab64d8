//! The web page, and the server that it talks to. The server keeps no game: each request holds a
//! whole record.
//!
//! This crate is internal to hexzero and its API may change in any release.

mod api;
mod body;
mod connections;
mod guard;
mod lanes;
mod watch;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router, middleware};
use hexzero_engine::Brain;
use hexzero_games::Game;
use hexzero_model::Model;
use hexzero_store::Run;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::lanes::{Lane, Searches};

const SCRIPT: &str = "text/javascript";
const FILES: [(&str, &str, &str); 10] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/page.css", "text/css", include_str!("../page/page.css")),
    ("/board.css", "text/css", hexzero_pictures::STYLE),
    ("/main.js", SCRIPT, include_str!("../page/main.js")),
    ("/api.js", SCRIPT, include_str!("../page/api.js")),
    ("/board.js", SCRIPT, include_str!("../page/board.js")),
    ("/elements.js", SCRIPT, include_str!("../page/elements.js")),
    ("/play.js", SCRIPT, include_str!("../page/play.js")),
    ("/review.js", SCRIPT, include_str!("../page/review.js")),
    ("/run.js", SCRIPT, include_str!("../page/run.js")),
];

/// What is served.
pub struct Site {
    /// The game that the page starts with.
    pub game: Game,
    /// The player, without its network.
    pub brain: Brain,
    /// The model for each game.
    pub models: Box<dyn Fn(Game) -> Result<Option<Model>> + Send + Sync>,
    /// The run to watch.
    pub run: Option<Run>,
    /// The names that requests may use for this machine, beside `localhost` and its addresses.
    pub host_names: Vec<String>,
}

struct Server {
    site: Site,
    is_loopback: bool,
    /// The bytes that large requests may still take.
    memory: Semaphore,
    watching: Lane,
    run_answer: watch::Recent,
    positions: Lane,
    moves: Searches,
    reviews: Searches,
}

/// Why a request fails.
struct Refusal(StatusCode, String);

impl Refusal {
    fn new(status: StatusCode, cause: impl std::fmt::Display) -> Refusal {
        Refusal(status, format!("{cause:#}"))
    }

    fn busy() -> Refusal {
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the server is busy: try again")
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

type Handler = fn(&Site, api::Request) -> Result<Value>;

/// A route that works in the lane for its number of visits.
fn route(handler: Handler, lane: fn(&Server, usize) -> &Lane) -> MethodRouter<Arc<Server>> {
    post(async move |State(server): State<Arc<Server>>, request: Request| {
        let (request, _share): (api::Request, _) = body::read(request, &server.memory).await?;
        let (lane, shared) = (lane(&server, request.visits()), Arc::clone(&server));
        lane.run(
            move |crowd| Ok(Json(handler(&shared.site, request.among(crowd))?).into_response()),
        )
        .await
    })
}

async fn about(State(server): State<Arc<Server>>) -> Json<Value> {
    Json(api::about(&server.site))
}

async fn run(State(server): State<Arc<Server>>) -> Result<Json<Value>, Refusal> {
    let (asked, shared) = (Instant::now(), Arc::clone(&server));
    server.watching.run(move |_| shared.run_answer.since(asked, &shared.site).map(Json)).await
}

impl Site {
    /// Answers requests until the process ends.
    pub fn serve(self, listener: TcpListener) -> Result<()> {
        let server = Arc::new(Server {
            site: self,
            is_loopback: listener.local_addr()?.ip().is_loopback(),
            memory: Semaphore::new(body::SHARED_BYTES),
            watching: Lane::default(),
            run_answer: watch::Recent::default(),
            positions: Lane::default(),
            moves: Searches::default(),
            reviews: Searches::default(),
        });
        let mut router = Router::new()
            .route("/api/about", get(about))
            .route("/api/run", get(run))
            .route("/api/position", route(api::position, |server, _| &server.positions))
            .route("/api/move", route(api::reply, |server, visits| server.moves.lane(visits)))
            .route("/api/hint", route(api::hint, |server, visits| server.moves.lane(visits)))
            .route("/api/review", route(api::review, |server, visits| server.reviews.lane(visits)));
        for (path, kind, text) in FILES {
            router = router.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], text)));
        }
        let router = router
            .layer(middleware::from_fn_with_state(Arc::clone(&server), guard::check))
            .with_state(server);

        listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            connections::accept(tokio::net::TcpListener::from_std(listener)?, router).await
        })
    }
}
