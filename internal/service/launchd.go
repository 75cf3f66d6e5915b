package service

import (
	"fmt"
	"html"
	"os"
	"strings"
)

const launchdLabel = "io.github.lendeye"

func launchd() fileManager {
	domain := fmt.Sprint("gui/", os.Getuid())
	return fileManager{
		system: "darwin-launchd", name: launchdLabel, path: "Library/LaunchAgents/" + launchdLabel + ".plist",
		option: "LaunchdConfig", render: launchdAgent,
		probe: []string{"launchctl", "print", domain}, advice: "launchctl print " + domain + "/" + launchdLabel,
	}
}

// agentText asks to be Interactive, since launchd throttles any other job's use of the processor.
const agentText = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>RunAtLoad</key>
	<true/>
	<key>KeepAlive</key>
	<true/>
	<key>ExitTimeOut</key>
	<integer>%.0f</integer>
	<key>ProcessType</key>
	<string>Interactive</string>
</dict>
</plist>
`

func launchdAgent(command []string) string {
	var words strings.Builder
	for _, word := range command {
		fmt.Fprintf(&words, "\t\t<string>%s</string>\n", strings.ReplaceAll(html.EscapeString(word), "{", "&#123;"))
	}
	return fmt.Sprintf(agentText, launchdLabel, &words, stopTime.Seconds())
}
