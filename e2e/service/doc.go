// Package service tests `lendeye service` under a real systemd user manager. run.sh runs it.
package service
