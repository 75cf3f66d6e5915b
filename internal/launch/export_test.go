package launch

// PlanUnder and EnableUnder are Plan and Enable with the system-wide settings under another root.
var (
	PlanUnder   = plan
	EnableUnder = Records.enable
)
