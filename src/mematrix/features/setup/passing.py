"""What an answer may tell in passing without a term of the vocabulary: a place, a computer, a taste in answers."""

# Places that have one time zone. Of a country that has several, such as the US, the question is still worth asking.
_PLACES = (
    "london|dublin|paris|berlin|munich|hamburg|amsterdam|brussels|zurich|vienna|prague|warsaw|stockholm|oslo|copenhagen"
    "|helsinki|madrid|barcelona|lisbon|rome|milan|athens|istanbul|kyiv|moscow|dubai|tel aviv|cairo|lagos|nairobi"
    "|cape town|mumbai|delhi|bangalore|bengaluru|bangkok|jakarta|manila|singapore|hong kong|taipei|beijing|shanghai"
    "|shenzhen|hangzhou|guangzhou|chengdu|seoul|tokyo|osaka|sydney|melbourne|auckland|new york|nyc|boston|chicago"
    "|austin|denver|seattle|san francisco|the bay area|los angeles|california|toronto|montreal|vancouver|mexico city"
    "|são paulo|sao paulo|buenos aires|the uk|england|scotland|ireland|france|germany|the netherlands|belgium"
    "|switzerland|austria|poland|sweden|norway|denmark|finland|spain|italy|india|china|taiwan|japan|korea|vietnam"
)
_PLACES_ZH = (
    "北京|上海|天津|重庆|广州|深圳|杭州|南京|苏州|成都|武汉|西安|长沙|郑州|合肥|厦门|福州|青岛|济南|大连|沈阳|哈尔滨|昆明|宁波"
    "|无锡|东莞|珠海|广东|浙江|江苏|山东|四川|福建|湖北|湖南|河南|河北|香港|澳门|台北|台湾|中国|国内|新加坡|日本|东京|大阪"
    "|韩国|首尔|英国|伦敦|德国|柏林|法国|巴黎|纽约|西雅图|旧金山|湾区|硅谷|洛杉矶|多伦多|温哥华|悉尼|墨尔本"
)
_SOMEONE_ELSE = (
    r"(?!.*(?:\b(?:team|clients?|customers?|boss|servers?|born|grew|studied|worked|lived|was)\b"
    r"|团队|客户|服务器|过))"
)
WHERE_I_AM = (
    rf"{_SOMEONE_ELSE}(?:.*\b(?:in|near) (?:{_PLACES})\b|.*\b(?:{_PLACES}).based\b"
    rf"|.*(?:在|坐标|常驻|位于|base ?)(?:{_PLACES_ZH}))"
)
# The same, in a memory that answers no question, and so may be about anything.
I_LIVE_IN = (
    rf"(?:i(?:'m| am)(?: based| living| located)?|i live) in (?:{_PLACES})\b"
    rf"|我(?:现在|目前)?(?:人?在|住在?|常驻)(?:{_PLACES_ZH})(?:$|工作|上班|生活)"
)
MY_COMPUTER = (
    r"(?!.*(?:deploy|server|部署|服务器)).*(?:\b(?:on|use|using|have|with) (?:an? |my |the )?(?:m\d )?"
    r"(?:i?macs?|macbooks?|windows|linux)\b|\bmacbook|\bmac user"
    r"|(?:[用在]的?是?) ?(?:mac(?![a-z])|苹果(?:电脑|笔记本)))"
)
HOW_TO_ANSWER = (
    r"\b(?:keep|make) (?:it|them|things|(?:your |the )?(?:answers|replies)) (?:\w+ )?(?:short|brief|concise|simple)"
    r"|\bbe (?:brief|concise|terse)|\b(?:short|brief|concise|terse|detailed) (?:answers|replies|responses)|\bno fluff"
    r"|(?:回[答复]|说话?|尽量).{0,3}(?:简[洁短]|详细)|(?:简[洁短]|详细|短)一?[点些]|[别少不]要?说?(?:啰嗦|废话)"
)
# Beside the language to answer in, one word is enough: "English, briefly".
STYLE_WORD = r"\b(?:short|brief|briefly|concise|concisely|terse|detailed|step by step)\b|简[洁短]|详细"
