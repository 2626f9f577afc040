mod block;
mod reconcile;
mod requests;
