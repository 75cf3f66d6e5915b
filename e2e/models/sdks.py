"""Asks the model "blind" about a PNG, and prints the answer that the SDK puts together from a stream.

Usage: sdks.py WIRE BASE64 QUESTION
"""

import sys

wire, picture, question = sys.argv[1:]
url = "data:image/png;base64," + picture


def turn(*content):
    return [{"role": "user", "content": content}]


if wire == "messages":
    from anthropic import Anthropic

    source = {"type": "base64", "media_type": "image/png", "data": picture}
    messages = turn({"type": "image", "source": source}, {"type": "text", "text": question})
    with Anthropic().messages.stream(model="blind", max_tokens=24, messages=messages) as stream:
        print(stream.get_final_text())
elif wire == "responses":
    from openai import OpenAI

    messages = turn({"type": "input_image", "image_url": url}, {"type": "input_text", "text": question})
    events = OpenAI().responses.create(model="blind", input=messages, stream=True)
    print("".join(event.delta for event in events if event.type == "response.output_text.delta"))
else:
    from openai import OpenAI

    messages = turn({"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": question})
    with OpenAI().chat.completions.stream(model="blind", messages=messages) as stream:
        print("".join(event.delta for event in stream if event.type == "content.delta"))
