// Asks the model "blind" about a PNG, and prints the answer that the SDK puts together from a stream.
// Usage: sdks.cjs WIRE BASE64 QUESTION
const { Anthropic } = require("@anthropic-ai/sdk");
const { OpenAI } = require("openai");

const [wire, data, text] = process.argv.slice(2);
const url = `data:image/png;base64,${data}`;
const model = "blind";
const turn = (...content) => [{ role: "user", content }];

const ask = {
  chat() {
    const messages = turn({ type: "image_url", image_url: { url } }, { type: "text", text });
    return new OpenAI().chat.completions.stream({ model, messages }).finalContent();
  },
  async responses() {
    const input = turn({ type: "input_image", image_url: url }, { type: "input_text", text });
    return (await new OpenAI().responses.stream({ model, input }).finalResponse()).output_text;
  },
  messages() {
    const messages = turn({ type: "image", source: { type: "base64", media_type: "image/png", data } }, { type: "text", text });
    return new Anthropic().messages.stream({ model, max_tokens: 24, messages }).finalText();
  },
};
ask[wire]().then(console.log);
