package refusal

// The vocabulary of the rules, in the notation of [compile].
const (
	picture  = `(?:\b(?:images?|pictures?|photos?|image_urls?|input_image|imageurl)\b|图片|图像)`
	sight    = `(?:` + picture + `|\b(?:vision|visual|multi-?modal(?:ity)?|non-text|media)\b|多模态|视觉)`
	sound    = `(?:\b(?:input_)?(?:audio|video)(?:s|_url)?\b|音频|视频)`
	document = `(?:\b(?:input_)?(?:file|document|pdf)(?:s|_url|_data|_id)?\b|文件|文档)`
	format   = `\b(?:png|jpe?g|gif|webp|bmp|tiff?|hei[cf]|avif|svg|ico)s?\b`
	link     = `(?:\b(?:urls?|uris?|links?)\b|链接|地址)`
	toolRole = `(?:(?:^|[ (])(?:tool|function|assistant|system)(?:[ _-]call)?[ _-](?:role|message|result|output|response|turn|content)s?(?:[ ,:)]|\.?$|\. )|role[ :=]+(?:tool|assistant|system)|工具(?:消息|结果|调用结果))`

	// filler may stand between a thing and the verdict on it.
	filler  = `(?:[ :,/]|\b(?:an?|the|any|of|or|and|as|is|are|was|were|currently|yet|inputs?|contents?|parts?|blocks?|types?|items?|chunks?|messages?|attachments?|uploads?|requests?|modality|modalities|support|understanding|processing|capability|audio|video)\b|输入|内容|类型|消息|理解|暂|的)*`
	refuses = `(?:\bnot (?:currently |yet )?(?:support|accept|allow|take|handle|permit|understand)(?:s|ing|ed)?|(?:\bno|lacks?|without) support for|not capable of|\brejects|no endpoints~supports?|不支持|不接受|不具备)`
	refused = `(?:\b(?:not|no longer) (?:currently |yet |be )*(?:supported|allowed|accepted|permitted|enabled|implemented)|unsupported|disabled|forbidden|不支持|不被支持)`
	stray   = `(?:\b(?:unknown|invalid|unsupported|unexpected|unrecogni[sz]ed|unhandled|illegal) (?:(?:chat|message|content|input|user|enum) )*(?:variant|value|content|part|type|block|item|chunk|modality)s?(?:~:)?|input tag)`
	tooBig  = `(?:too (?:large|big|long)|exceed|(?:larger|bigger|greater) than|over the~limit|oversize|(?:must|should) be (?:less|smaller|under|below|at most)|过大|太大|超过|超出|超限)`
	faulty  = `(?:` + refuses + `|` + refused + `|` + tooBig + `|invalid|not valid|fail|could not|can not|unable|\bmax|\bmust\b|\bonly\b|limit|too |corrupt|at most|\bno pages|protected|encrypted|失败|错误)`

	wantsString = `(?:(?:must|should|has to) be (?:an? |of type )?(?:valid |plain )?str(?:ing)?\b|expected (?:an? )?str(?:ing)?\b|not of type str|unmarshal array into~type string|valid string|必须[是为]字符串)`
	listsSight  = `(?:expected|supported (?:\w+ )?(?:values|types)|one of|should be|must be|either|取值范围)~(?:\bimage|_image)`
)

// refusalOf matches the ways to say that a thing is not taken at all.
func refusalOf(thing string) string {
	return refuses + filler + thing + `|` + thing + filler + refused
}

// rules are tried in order: the narrow before the broad, and blindness after every other complaint
// about a picture.
func rules() []rule {
	return []rule{
		// A failed download may quote any status of the picture's host.
		when(PictureURL,
			`(?:fail\w*|unable|error|timeout|timed out|could not|can not)(?: to| while| when| in)? (?:download|fetch|retriev|access)\w*(?:~(?:`+sight+`|`+link+`)| the file\. please verify|\W*$)`,
			sight+`~(?:download|fetch)\w* (?:fail|error|time)`,
			picture+`~not be (?:downloaded|fetched|retrieved|reached)`, `download~`+sight+`~(?:fail|timed out)`,
			`(?:图片|图像)~(?:下载|获取)(?:失败|超时)`, `(?:下载|获取)(?:图片|图像)~(?:失败|超时)`, `无法(?:下载|获取|访问)~(?:图片|图像)`,
		).unless(`size~`+tooBig, `too large`, `rate limit`),

		when(Quota,
			`insufficient[ _](?:\w+ )?(?:balance|credits?|funds|quota)`,
			`(?:balance|credits?|quota|budget)(?: \w+){0,3} (?:too low|insufficient|exhausted|depleted|exceeded|used up|not enough)`,
			`(?:exceeded|reached|hit|exhausted|used all) (?:\w+ ){0,4}(?:quota|credits|budget|(?:usage|spending) limits?)`,
			`quota~(?:exceeded|exhausted)`, `out of (?:credits?|funds|quota|extra usage)`,
			`(?:more|any|enough) credits`, `(?:usage|billing|spending) (?:hard )?limit`, `payment required`,
			`in good standing`, `余额不足`, `额度(?:不足|已用|用尽)`, `欠费`, `配额`,
		),
		when(RateLimit,
			`rate[ -]?limit`, `too many (?:concurrent )?requests`, `(?:tokens|requests) per (?:sec|min|hour|day)`,
			`\b[tr]p[md]\b`, `throttl`, `concurrency limit`, `please wait before trying`, `限流`, `频率`, `频繁`, `并发`,
			`速率`,
		),
		when(Auth,
			`(?:invalid|incorrect|missing|expired|revoked|wrong|\bno) (?:\w+ )?(?:api[ _-]?key|access token|bearer token|credentials|authentication)`,
			`(?:api[ _-]?key|(?:access|auth\w*|security) token|credentials)(?: \w+){0,5} (?:not valid|invalid|expired|revoked|not found)`,
			`authentication (?:fail|error|required)`, `unauthori[sz]ed`,
			`(?:account|organi[sz]ation|resource|key) (?:has been|is|was) (?:\w+ )?(?:blocked|suspended|disabled|deactivated|banned)`,
			`(?:location|country|region)~not supported`, `令牌~(?:无效|过期)`, `无效的令牌`, `(?:认证|鉴权|身份验证)失败`,
		),
		when(Moderation,
			`content (?:management |safety |usage )?(?:polic|filter|moderation)`,
			`safety (?:system|filter|polic|check|guideline|reason)`, `usage (?:polic|guideline)`, `\bmoderation`,
			`\bflagged\b`, `blocked~(?:safety|prohibited|blocklist)`, `violat\w*~polic(?:y|ies)`,
			`(?:inappropriate|unsafe|prohibited|harmful|sensitive) (?:or \w+ )?(?:content|information|words?|material|image)`,
			`(?:\bis |_|put )sensitive`, `high risk`, `exists risk`, `\bnsfw\b`, `green network`, `敏感`, `违规`, `不安全`,
			`不合规`, `审核`,
		),
		when(Overloaded,
			`overloaded`, `high (?:demand|load|traffic)`, `(?:at|over|no|out of|insufficient) capacity`,
			`capacity (?:exceeded|exhausted)`,
			`(?:server|service|system|model)s? (?:is |are )?(?:too |currently )?busy`,
			`(?:temporarily|service) unavailable`, `繁忙`, `过载`, `负载`, `访问量过大`,
		),

		when(Signature,
			`(?:invalid|corrupt\w*) (?:\w+ )?signature~(?:thinking|reasoning)`,
			`(?:invalid|corrupt\w*) (?:thought|thinking|reasoning)[ _]signature`,
			`(?:thought|thinking|reasoning)~signature~(?:not valid|invalid|not match|mismatch|verif)`,
			`signature~(?:thinking|reasoning)~(?:invalid|not match)`,
			`encrypted[ _](?:content|reasoning)~(?:not be (?:verified|decrypted)|invalid)`, `not decrypt~encrypted`,
			`thinking~(?:can not be modified|bound to a different|not created in this)`,
			`invalid~in redacted_thinking`,
		).unless(`missing (?:\w+ )?\w*signature`, `signature~(?:missing|field required)`),
		when(ContextLength,
			`context[ _](?:length|window|size|limit)`, `maximum (?:context|prompt length|model length)`,
			`(?:prompt|input|conversation)(?: is| was)? too long`,
			`(?:prompt|input|message)s? (?:tokens?|length)~(?:exceed|too l|should be)`, `prompt exceeds`,
			`exceed\w*~(?:token limit|(?:input|prompt) tokens)`, `too many (?:input )?tokens`, `token limit exceeded`,
			`too large[^\n]*\d tokens`, `reduce the length of the (?:messages|prompt)`, `max_model_len`,
			`tokens~\+~must be <=`, `max_tokens must be at least 1, got -`,
			`上下文~(?:超|长度)`, `(?:prompt|输入|tokens?) ?(?:长度|数量?)? ?(?:超长|过长|超过|超出)`,
		),

		// Faults of tools and options, which may well mention pictures.
		when(Unknown,
			`schema for (?:function|response)`, `^(?:invalid )?(?:body\.)?(?:tools|functions|response_format)[.:]`,
			`(?:image|audio|video)[ _](?:generation|outputs?|editing|detail)`, `(?:output|response) modalit`,
			`image_url\.detail`, `\bdetail (?:param|value|level)`,
		),

		when(ToolPicture, toolRole).and(sight).and(refuses, refused, `\bonly\b`, `can not`, `must not`, `may not`),
		when(ToolPicture,
			picture+`~\bonly~(?:\buser (?:role|message|turn)|role:? user)`,
			`only (?:the )?user (?:role|message)~`+picture, `input_image\W+supported values~output_text`,
			`text is not set`, `output of tool call should be`,
		),
		when(ToolPicture,
			`\btool(?:_call|message)?\b~(?:content|message)~`+wantsString,
			toolRole+`~(?:`+wantsString+`|only~\btext)`,
		).unless(`tool_call_id`, `arguments`, `\.name\b`),

		when(ModelBlind, `(?:at most|maximum of|up to) 0 images?`, `images?~(?:limit|maximum)(?: of| is|:)? 0\b`),
		when(Audio, `(?:at most|maximum of|up to) \d+ `+sound),
		when(PictureDimensions, picture).and(
			`dimension`, `resolution`, `\bwidth`, `\bheight`, `(?:long\w*|short\w*|per|each) (?:side|edge)`, `pixels?\b`, `\d ?px\b`,
			`\bpatches\b`, `aspect ratio`, `too small`, `\d ?[x×] ?\d~(?:exceed|max)`, `(?:exceed|max)~\d ?[x×] ?\d`,
			`尺寸`, `分辨率`, `像素`, `宽高`, `长宽`,
		).and(faulty, `minimum`, `at least`, `not meet`, `小于`, `大于`, `过小`, `不符`).
			unless(`\d ?(?:[kmg]i?b|bytes)\b`),
		when(TooManyPictures,
			`too (?:many|much) (?:\w+ )?(?:images|pictures|media)`,
			`(?:number|count|amount) of (?:\w+ )?(?:images|pictures)~(?:exceed|max|limit|than)`,
			`(?:max\w*|exceed\w*|limit on)(?: \w+){0,2} (?:number of (?:\w+ )?images|images per)`, `max_images`,
			`images? (?:count|number|limit exceeded: \d{1,3}$|limit of \d+(?:$|\.| per))`,
			`(?:at most|up to|max\w*(?: of)?|more than|only(?: supports?| accepts?| allows?)?|limit(?:ed)? (?:of|to|is)|exceeds?) (?:\d+|one|a single) (?:input |inline )?(?:image|picture)`,
			`\d images~(?:exceed|limit|max)`, `multiple images`, `(?:图片|图像)(?:数量|张数|个数|过多)`, `(?:最多|超过)~\d ?张`,
		),
		when(RequestTooLarge,
			`(?:^|[^\w ] ?|\b(?:the|your|http|total|\d+) )(?:(?:request|payload|entity|body|content|size|length)s? )+(?:\(?[\d.]+ ?\w*\)? )?(?:is |was )?`+tooBig,
			`(?:total|combined) (?:\w+ ){0,2}size~`+tooBig,
			`exceed\w*~(?:request|body|payload) (?:size|body|limit)`, `make sure your payload is below`,
			`请求(?:体|内容|大小)?~(?:过大|太大)`, `请求(?:体|大小)~超`,
		).and(`request`, `payload`, `entity`, `body`, `total`, `combined`, `请求`),

		when(Audio, sound+`~`+faulty, faulty+`~`+sound).unless(picture),
		when(Document,
			`\bpdfs?\b`, `\.document\.`, `\bdocuments? (?:has|is too|exceed|size|page|format|file)`, `page limit`,
			`application/(?:vnd|msword|rtf|zip)`, `text/(?:csv|markdown)`,
		).and(faulty).unless(picture),
		when(PictureTooLarge,
			`(?:`+sight+`|data-uri)~`+tooBig, tooBig+`~(?:`+picture+`|data-uri)`,
			`max\w* (?:allowed )?image (?:file )?size`,
		),
		when(PictureCorrupt,
			`(?:invalid|illegal|malformed|bad|incorrect|not(?: a)? valid) base64`,
			`base64~(?:decod\w* (?:fail|error)|invalid (?:char|padding))`, `decode~base64`, `incorrect padding`,
			picture+`~(?:corrupt|truncated|damaged)`,
			`(?:corrupt\w*|truncated|damaged|empty) (?:\w+ ){0,2}`+picture, `(?:图片|图像)~损坏`,
		),
		when(PictureFormat,
			`(?:unsupported|invalid|unknown|unrecogni[sz]ed|illegal|wrong) (?:image|picture|media) (?:file |mime |media )?(?:format|mode|encoding)`,
			`(?:unsupported|invalid|unknown) image (?:mime |media )?type`,
			`(?:image|picture|media) (?:file )?format~(?:`+refused+`|illegal|invalid|error|must)`,
			refuses+`~(?:image|picture) format`, `image: unknown format`, `following formats`, `animated`,
			`(?:图片|图像)~格式`, `格式的(?:图片|图像)`,
		).and(sight),
		when(PictureFormat,
			`(?:mime|media|content)[ _-]?type~(?:image/|`+format+`)`, picture+`~(?:mime|media)[ _-]?type`,
			`(?:mime|media)[ _-]?type~\bimages?\b`,
		).and(faulty, `should be`, `not match`, `mismatch`, `required`, `missing`, `appears to be`),
		when(PictureFormat,
			format+`~`+refused,
			`(?:`+refuses+`|unsupported|\bonly|supported (?:\w+ )?(?:formats|types)|must be|one of|not contain a valid)~`+format,
		),
		when(PictureURL,
			`(?:remote|external|https?|public)\S* (?:image )?(?:urls?|images?|links?)~`+refused,
			refuses+`~(?:(?:remote|external|https?|public)\S* (?:image|url|link)|image (?:urls?|links?))`,
			`(?:unsupported|invalid) image (?:url|link)`,
			`(?:image urls?|url (?:image )?sources?|url images?)`+filler+`(?:`+refused+`|invalid|not accessible)`,
			link+`~(?:must be|use|only)~base64`, `only~base64~(?:image|supported)`, `provided url does not appear`,
			`(?:图片|图像) ?(?:链接|地址|url)`,
		),

		when(ModelBlind,
			refusalOf(sight), `not supported for (?:vision|image inputs?|images)`,
			`not (?:an? )?(?:vlm|vision|multi-?modal|visual)`, picture+` is only supported by`,
			`(?:\bno|lacks?|without|not have) (?:\w+ )?`+sight+` (?:input )?(?:support|capabilit|encoder|projector|processor|tower)`,
			`required for image input`, `mmproj`,
			`(?:not|unable to) (?:process|see|view|read|analy[sz]e) (?:images|pictures|image inputs?)`,
			`requires? an? (?:vision|multi-?modal)`, `(?:不是|非)(?:多模态|视觉)`, `不支持~(?:图片|图像|多模态|视觉)`,
			`无法(?:处理|识别|理解)(?:图片|图像)输入`,
		).unless(
			`content (?:part|block|type)~image_url~`+refused, `image_url`+filler+`(?:part|block)`,
			`image blocks`, `unsupported`+filler+sight,
		).unless(listsSight),
		when(Audio, refusalOf(sound), stray+filler+sound),
		when(Document, refusalOf(document), stray+filler+document, document+` is only supported by`).
			unless(`unsupported (?:image )?file~` + picture),
		when(WireBlind,
			stray+filler+picture, refuses+filler+`image blocks`,
			picture+filler+`(?:part|block|type)s?`+filler+refused,
			`content (?:part|block|type)~image_url~`+refused,
			`content~type~(?:should be|must be|expected|allowed values|only)\W+(?:input_)?text\W*$`,
			`text content~only`, `only text content`, `unexpected item type in content`,
		).unless(listsSight, `model only`),
		when(ModelBlind,
			`only (?:supports?|accepts?|allows?|takes?) (?:plain )?text\b`,
			`(?:supports?|accepts?|allows?) (?:only (?:plain )?text\b|text only)`,
			`only text(?: \w+)? (?:is|are) (?:supported|allowed|accepted)`, `text[ -]only`,
			`unsupported`+filler+`(?:image inputs?|vision|multi-?modal)`, `content\.type~取值范围\W*text\W*$`,
			`[仅只]支持(?:纯)?文本`, `纯文本模型`,
		).unless(listsSight),
		when(StringContent,
			`content(?:\.str)?\b[^.\n]*`+wantsString, wantsString+`~\bcontent(?:\.str)?\W*$`,
			`content of type string`, `invalid type: sequence, expected a string`,
		).unless(listsSight, `got (?:null|none)`, `received (?:null|undefined)`),

		when(PictureCorrupt,
			`(?:could not|can not|unable to|fail\w* to|error)(?: while)? (?:pre)?(?:process|decod|pars|load|read|open|identify)\w* (?:\w+ ){0,2}`+picture,
			picture+`(?: (?:data|file|content|bytes|provided|is|was|could|can))* (?:not valid|invalid|not be (?:decoded|processed|read|parsed|empty)|is empty)`,
			`(?:invalid|unsupported|malformed|bad|not (?:\w+ )?an? valid) (?:input )?(?:image|picture)\b`,
			`image (?:decod|pars|process)\w* (?:fail|error)`, `(?:图片|图像)~(?:解析|解码|无效)`, `(?:解析|解码|无效的)(?:图片|图像)`,
		).unless(`internal (?:server )?error`, `out of memory`),
		when(ModelNotFound,
			`model:?(?: \S+){0,2} (?:(?:does |is |was |could )?not (?:be )?(?:found|exist)|(?:has )?(?:been|is|was) (?:deprecated|decommissioned|retired|removed))`,
			`model (?:identifier|id|name) is invalid`,
			`(?:unknown|invalid|unsupported|no such|not a valid|not find(?: the)?) model(?:[^ \w]| name| id| …|$| \S*[\d/])`,
			`models/~not found`, `model(?: \S+)? is (?:not supported|not available|no longer)`,
			`no endpoints found for`, `no available channel`, `deployment~not exist`,
			`supported (?:api )?model names`, `模型~不存在`, `无可用渠道`,
		).unless(sight),
	}
}
