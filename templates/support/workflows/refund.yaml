# Asks one question at a time, and needs no model. Start it by asking for a refund, or with /refund.
description: 为顾客办理退款。它会自己询问订单和原因。
private: true

nodes:
  customer:
    type: condition
    cases: { unknown: caller.attrs.customerId == nil }

  # Not a `fail` node: admins would see it as a failure, and two of those call the staff.
  sign_in:
    type: message
    after: customer.unknown
    text: 请先在官网登录。微信顾客可在官网的客服窗口发送 /link，再把得到的指令发到这里。

  mine:
    type: skill
    after: customer.else
    skill: orders

  refundable:
    type: template
    value: "{{ mine.json.orders | where: 'refundable' | map: 'id' | slice: 0, 20 }}"

  found:
    type: condition
    cases: { nothing: refundable.value.size == 0 }

  nothing_to_refund:
    type: message
    after: found.nothing
    text: 您目前没有可以退款的订单。如有疑问，请发送“人工”。

  # The choices are the customer's own orders, so they cannot name anyone else's.
  which:
    type: question
    after: found.else
    text: 要退哪个订单？
    choices: "{{ refundable.value }}"

  why:
    type: question
    text: 退款原因是什么？
    choices: [商品破损, 没有收到, 不想要了]
    other: true

  confirm:
    type: question
    text: 确认为订单 {{ which.choice }} 申请退款吗？
    choices: { refund: 确认退款, keep: 先不退了 }

  kept:
    type: message
    after: confirm.keep
    text: 好的，订单保持不变。

  send:
    type: skill
    after: confirm.refund
    skill: refund
    args: { order: "{{ which.choice }}", reason: "{{ why.answer }}" }

  sent:
    type: message
    text: 订单 {{ which.choice }} 的退款申请已提交，款项将原路退回。
