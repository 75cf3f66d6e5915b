package service

import (
	"fmt"
	"strings"
)

func systemd() fileManager {
	return fileManager{
		system: "linux-systemd", name: name, path: ".config/systemd/user/" + name + ".service",
		option: "SystemdScript", render: systemdUnit,
		probe: []string{"systemctl", "--user", "show-environment"}, advice: "systemctl --user status " + name,
	}
}

// unitText has only the main process told to stop, since its last answers may need its children.
const unitText = `[Unit]
Description=%s
StartLimitIntervalSec=0

[Service]
ExecStart=%s
Restart=always
RestartSec=3
KillMode=mixed
TimeoutStopSec=%.0f

[Install]
WantedBy=default.target
`

func systemdUnit(command []string) string {
	if strings.ContainsAny(command[0], `"'\$`) { // systemd takes these only in an argument
		command = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, command...)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$", "{", `\x7b`)
	var words []string
	for _, word := range command {
		words = append(words, `"`+escape.Replace(word)+`"`)
	}
	return fmt.Sprintf(unitText, description, strings.Join(words, " "), stopTime.Seconds())
}
