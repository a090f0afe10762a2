import subprocess


def render(order, paper):
    pdf = f"invoices/{order['number']}.pdf"
    command = f"wkhtmltopdf --page-size {paper} invoices/{order['number']}.html {pdf}"
    subprocess.run(command, shell=True, check=True)
    return pdf
